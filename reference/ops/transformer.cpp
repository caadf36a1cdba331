#include "reference/families/elementwise.hpp"
#include "reference/numbers/accumulators.hpp"
#include "reference/numbers/logistic.hpp"

namespace opconform::transformer_ops {
namespace {

constexpr size_t kCos = 1;
constexpr size_t kSin = 2;

OutputTypes rope_type(const Call& call) {
  const Tensor& x = call.input(0);
  require(is_float(x.dtype), "the inputs must be floats");
  require(x.rank() == 4 && x.shape[3] % 2 == 0, "x must have rank 4 and an even width");
  for (const size_t table : {kCos, kSin}) {
    require_same_dtype(x, call.input(table));
    require_shape(call.input(table), {x.shape[2], x.shape[3] / 2}, table == kCos ? "cos" : "sin");
  }
  return {x};
}

/// Calls visit(first, second, angle) with the positions of each pair in x, and in cos and sin.
template <class Visit>
void for_each_rotation(const Call& call, Visit&& visit) {
  const int64_t half = call.input(0).shape[3] / 2;
  const int64_t angles = call.input(kCos).count();
  const bool interleaved = call.attributes.flag("interleaved");
  const int64_t count = call.input(0).count();
  for (int64_t head = 0; head < count; head += 2 * angles) {
    for (int64_t row = 0; row < angles; row += half) {
      for (int64_t i = 0; i < half; ++i) {
        const int64_t first = head + 2 * row + (interleaved ? 2 * i : i);
        visit(first, first + (interleaved ? 1 : half), row + i);
      }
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

/// An independent part is a pair of x, or an angle.
IndependentParts rope_parts(const Call& call, size_t input) {
  const Shape& shape = call.input(input).shape;
  IndexMap parts(call.input(0).count());
  int64_t pairs = 0;
  for_each_rotation(call, [&](int64_t first, int64_t second, int64_t angle) {
    parts[first] = parts[second] = input == 0 ? pairs++ : angle;
  });
  if (input == 0) return {pairs, parts, parts};
  return {element_count(shape), identity_positions(shape), parts};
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
