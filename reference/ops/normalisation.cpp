#include "reference/families/rows.hpp"
#include "reference/numbers/accumulators.hpp"
#include "reference/numbers/functions.hpp"

namespace opconform {
namespace {

constexpr size_t kX = 0;
constexpr size_t kWeight = 1;
constexpr size_t kBias = 2;

Ball centred(Ball x, Ball mean) {
  Ball difference = x - mean;
  // Kernels fold the subtraction into x * scale + shift.
  if (difference.is_finite())
    difference.radius += 2 * current_arithmetic.step.relative * (x.reach() + mean.reach());
  return difference;
}

/// A row with mean 0 and variance 1, and the factor that scaled it.
struct Standardised {
  Row values;
  Ball scale;

  Standardised(const Row& x, double epsilon) : values(x.size()) {
    const Ball mean = sum_of(x).mean(std::ssize(x));
    Sum<> squares;
    for (size_t i = 0; i < x.size(); ++i) {
      values[i] = centred(x[i], mean);
      squares.add_product(values[i], values[i]);
    }
    scale = 1 / real::sqrt(squares.mean(std::ssize(x)) + constant(epsilon));
    for (Ball& value : values) value = value * scale;
  }
};

Rows normalised_rows(const Call& call) {
  return Rows::from_axis(call.input(kX).shape, call.attributes.integer("axis"));
}

Ball weight_at(const Call& call, int64_t i) {
  return call.has(kWeight) ? call.input(kWeight).reals[i] : 1;
}

OutputTypes layer_norm_type(const Call& call) {
  const Tensor& x = call.input(kX);
  const Shape row(x.shape.begin() + resolve_axis(call.attributes.integer("axis"), x.rank()),
                  x.shape.end());
  if (call.has(kWeight)) require_shape(call.input(kWeight), row, "weight");
  if (call.has(kBias)) require_shape(call.input(kBias), row, "bias");
  for (const auto& input : call.inputs)
    require(!input || is_float(input->dtype), "the inputs must be floats");
  return {x};
}

void layer_norm(const Call& call, Answer& answer) {
  const Rows rows = normalised_rows(call);
  for (int64_t row = 0; row < rows.count(); ++row) {
    Row y =
        Standardised(rows.read(call.input(kX).reals, row), call.attributes.real("epsilon")).values;
    for (int64_t i = 0; i < rows.length(); ++i) {
      y[i] = y[i] * weight_at(call, i) + (call.has(kBias) ? call.input(kBias).reals[i] : 0);
    }
    rows.write(y, row, answer.results[0].reals);
  }
}

void layer_norm_gradient(const Call& call, const Upstream& upstream, Answer& gradients) {
  const Rows rows = normalised_rows(call);
  std::vector<Sum<>> weight_sums(rows.length());
  std::vector<Sum<>> bias_sums(rows.length());
  for (int64_t row = 0; row < rows.count(); ++row) {
    const Standardised x(rows.read(call.input(kX).reals, row), call.attributes.real("epsilon"));
    Row g = rows.read(upstream.cotangents[0].reals, row);
    Sum<> along_x;
    for (int64_t i = 0; i < rows.length(); ++i) {
      weight_sums[i].add_product(g[i], x.values[i]);
      bias_sums[i].add(g[i]);
      g[i] = g[i] * weight_at(call, i);
      along_x.add_product(g[i], x.values[i]);
    }
    const Ball mean = sum_of(g).mean(rows.length());
    const Ball projection = along_x.mean(rows.length());
    for (int64_t i = 0; i < rows.length(); ++i)
      g[i] = x.scale * (centred(g[i], mean) - x.values[i] * projection);
    rows.write(g, row, gradients.results[kX].reals);
  }
  if (call.has(kWeight))
    std::ranges::transform(weight_sums, gradients.results[kWeight].reals.begin(), &Sum<>::total);
  if (call.has(kBias))
    std::ranges::transform(bias_sums, gradients.results[kBias].reals.begin(), &Sum<>::total);
}

Lanes layer_norm_lanes(const Call& call, size_t input) {
  if (input == kX) return row_lanes(normalised_rows(call), normalised_rows(call));
  const Shape& shape = call.input(input).shape;
  return {element_count(shape), broadcast_positions(shape, shape),
          broadcast_positions(shape, call.input(kX).shape)};
}

const Definitions definitions{
    {.name = "layer_norm",
     .infer = layer_norm_type,
     .forward = layer_norm,
     .backward = layer_norm_gradient,
     .lanes = layer_norm_lanes},
};

}  // namespace
}  // namespace opconform
