#include "reference/families/elementwise.hpp"
#include "reference/families/groups.hpp"
#include "reference/numbers/accumulators.hpp"
#include "reference/numbers/logistic.hpp"

namespace opconform::transformer_ops {
namespace {

constexpr size_t kCos = 1;
constexpr size_t kSin = 2;
constexpr size_t kPositions = 3;

/// How many leading elements of each row of x are rotated.
int64_t rotary_width(const Call& call) {
  const bool is_partial = call.attributes.find("rotary_width") != nullptr;
  return is_partial ? call.attributes.integer("rotary_width") : call.input(0).shape[3];
}

OutputTypes rope_type(const Call& call) {
  const Tensor& x = call.input(0);
  const Tensor& cos = call.input(kCos);
  require(is_float(x.dtype), "the inputs must be floats");
  require(x.rank() == 4 && rotary_width(call) % 2 == 0, "x must have rank 4 and an even width");
  require(rotary_width(call) >= 0 && rotary_width(call) <= x.shape[3],
          "rotary_width must be from 0 to the width of x");
  if (cos.dtype != compute_type(x.dtype)) require_same_dtype(x, cos);
  require_same_dtype(cos, call.input(kSin));
  int64_t rows = x.shape[2];
  if (call.has(kPositions)) {
    require_index_type(call.input(kPositions), 2, "positions");
    require_shape(call.input(kPositions), {x.shape[0], x.shape[2]}, "positions");
    require(cos.rank() == 2 && cos.shape[0] > 0, "cos must be a matrix with at least one row");
    rows = cos.shape[0];
  }
  for (const size_t table : {kCos, kSin})
    require_shape(call.input(table), {rows, rotary_width(call) / 2}, table == kCos ? "cos" : "sin");
  return {x};
}

/// The row of cos and sin for a row of x.
int64_t table_row(const Call& call, int64_t row) {
  const Shape& x = call.input(0).shape;
  if (!call.has(kPositions)) return row % x[2];
  const int64_t token = row / (x[1] * x[2]) * x[2] + row % x[2];
  const int64_t position = call.input(kPositions).integers[token].value;
  require(position >= 0 && position < call.input(kCos).shape[0],
          "a position is outside the tables");
  return position;
}

/// Calls visit(first, second, angle) with the positions of each pair in x, and in cos and sin.
template <class Visit>
void for_each_rotation(const Call& call, Visit&& visit) {
  const int64_t width = call.input(0).shape[3];
  const int64_t half = rotary_width(call) / 2;
  const bool interleaved = call.attributes.flag("interleaved");
  const int64_t count = call.input(0).count();
  for (int64_t row = 0; row * width < count; ++row) {
    const int64_t angles = table_row(call, row) * half;
    for (int64_t i = 0; i < half; ++i) {
      const int64_t first = row * width + (interleaved ? 2 * i : i);
      visit(first, first + (interleaved ? 1 : half), angles + i);
    }
  }
}

[[gnu::always_inline]] inline Ball dot(Ball a, Ball b, Ball c, Ball d) {
  Sum<> sum;
  sum.add_product(a, b);
  sum.add_product(c, d);
  return sum.total();
}

void rotate(const Call& call, const std::vector<Ball>& x, bool backwards, std::vector<Ball>& y) {
  const std::vector<Ball>& cos = call.input(kCos).reals;
  const std::vector<Ball>& sines = call.input(kSin).reals;
  if (rotary_width(call) < call.input(0).shape[3]) y = x;
  for_each_rotation(call, [&](int64_t first, int64_t second, int64_t angle) {
    const Ball sin = backwards ? -sines[angle] : sines[angle];
    y[first] = dot(x[first], cos[angle], -x[second], sin);
    y[second] = dot(x[second], cos[angle], x[first], sin);
  });
}

void rope_gradient(const Call& call, const Upstream& upstream, Answer& gradients) {
  const std::vector<Ball>& x = call.input(0).reals;
  const std::vector<Ball>& g = upstream.cotangents[0].reals;
  rotate(call, g, true, gradients.results[0].reals);
  std::vector<Sum<>> of_cos(call.input(kCos).count());
  std::vector<Sum<>> of_sin(of_cos.size());
  for_each_rotation(call, [&](int64_t first, int64_t second, int64_t angle) {
    of_cos[angle].add_product(g[first], x[first]);
    of_cos[angle].add_product(g[second], x[second]);
    of_sin[angle].add_product(g[second], x[first]);
    of_sin[angle].add_product(-g[first], x[second]);
  });
  std::ranges::transform(of_cos, gradients.results[kCos].reals.begin(), &Sum<>::total);
  std::ranges::transform(of_sin, gradients.results[kSin].reals.begin(), &Sum<>::total);
}

/// An independent part is a pair of x or an element that stays as it is, or else an angle.
IndependentParts rope_parts(const Call& call, size_t input) {
  const bool lacks_positions = call.has(kPositions) && call.input(kPositions).integers.empty();
  if (input == kPositions || lacks_positions) return {};
  const Tensor& x = call.input(0);
  const int64_t count = call.input(input).count();
  IndexMap parts = input == 0 ? identity_positions(x.shape) : IndexMap(x.count(), count);
  for_each_rotation(call, [&](int64_t first, int64_t second, int64_t angle) {
    parts[first] = parts[second] = input == 0 ? first : angle;
  });
  if (input == 0) return {count, parts, parts};
  return {count + 1, identity_positions(call.input(input).shape), parts};
}

Op swiglu() {
  Op op = binary("swiglu", {.value = [](Ball gate, Ball x) { return silu(gate) * x; },
                            .slopes =
                                [](Ball gate, Ball x, Ball) {
                                  const Ball opening = sigmoid(gate);
                                  return std::array{x * silu_slope(gate, opening), gate * opening};
                                }});
  op.infer = [infer = op.infer](const Call& call) {
    require_shape(call.input(1), call.input(0).shape, "x");
    return infer(call);
  };
  return op;
}

const Definitions definitions{
    {.name = "rope",
     .infer = rope_type,
     .forward =
         [](const Call& call, Answer& answer) {
           rotate(call, call.input(0).reals, false, answer.results[0].reals);
         },
     .backward = rope_gradient,
     .parts = rope_parts},
    swiglu(),
};

}  // namespace
}  // namespace opconform::transformer_ops
