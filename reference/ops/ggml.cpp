#include "reference/families/aggregate_error.hpp"
#include "reference/families/ggml_blocks.hpp"
#include "reference/families/matrix_unit.hpp"
#include "reference/families/product_sums.hpp"
#include "reference/op.hpp"

namespace opconform::ggml_ops {
namespace {

constexpr size_t kX = 0;
constexpr size_t kWeight = 1;
/// The values of a run share a scale and a minimum, so they are not independent.
constexpr int64_t kRun = 32;

const GgmlFormat& block_format(const Call& call) {
  const GgmlFormat* format = find_ggml_format(call.attributes.text("format"));
  require(format != nullptr, "format must be Q8_0, Q4_0 or Q4_K");
  return *format;
}

/// The rows along the last axis, which `x` and the output both have.
IndependentParts by_rows(const Shape& x, const Shape& output) {
  Shape rows = x;
  rows.back() = 1;
  return {element_count(rows), broadcast_positions(rows, x), broadcast_positions(rows, output)};
}

std::vector<SliceAxis> leading_axes(const Call& call) {
  std::vector<SliceAxis> axes;
  for (size_t axis = 0; axis + 1 < call.input(0).rank(); ++axis) {
    axes.push_back({call.input(0).shape[axis], {axis}, axis});
    axes.back().of_inputs.resize(call.inputs.size());
  }
  return axes;
}

Op ggml_dequantize() {
  Op op{.name = "ggml_dequantize", .slice_axes = leading_axes};
  op.infer = [](const Call& call) {
    return OutputTypes{{DType::float32, ggml_value_shape(call.input(0), block_format(call))}};
  };
  op.forward = [](const Call& call, Answer& answer) {
    std::ranges::transform(decode_ggml_blocks(call.input(0), block_format(call)),
                           answer.results[0].reals.begin(),
                           [](GgmlValue value) { return value.scaled - value.minimum; });
  };
  op.parts = [](const Call& call, size_t) {
    return by_rows(call.input(0).shape, ggml_value_shape(call.input(0), block_format(call)));
  };
  return op;
}

Shape product_shape(const Call& call) {
  const Tensor& x = call.input(kX);
  const Shape weight = ggml_value_shape(call.input(kWeight), block_format(call));
  require(is_float(x.dtype) && x.rank() > 0 && weight.size() == 2,
          "x must be rows of floats, and weight a matrix");
  require(x.shape.back() == weight[1], "a row of weight must hold as many values as one of x");
  Shape shape = x.shape;
  shape.back() = weight[0];
  return shape;
}

/// Kernels apply a scale before or after they add, so an infinite one may give anything.
template <class Weight>
std::vector<Ball> weights_as(const std::vector<GgmlValue>& values, Weight weight) {
  std::vector<Ball> weights(values.size());
  std::ranges::transform(values, weights.begin(), [&](GgmlValue value) {
    const double exact = value.scaled - value.minimum;
    return std::isfinite(exact) ? weight(exact, value) : unconstrained(exact);
  });
  return weights;
}

/// Calls visit(position, sum) for each element of the output.
template <class Visit>
void for_each_product(const Call& call, const std::vector<Ball>& x,
                      const std::vector<Ball>& weights, Visit visit) {
  const int64_t depth = call.input(kX).shape.back();
  const int64_t columns = call.input(kWeight).shape[0];
  ProductSums({weights.data(), columns, depth}, call.random.has_input(kX))
      .for_each_sum({x.data(), std::ssize(x) / depth, depth},
                    [&](int64_t row, int64_t column, const Sum<>& sum) {
                      visit(row * columns + column, sum);
                    });
}

/// A second right answer, which is as narrow as the first. One ball around both would be wider by
/// the whole error of quantisation, which is about 1%.
void accept_quantized_activations(const Call& call, const std::vector<GgmlValue>& values,
                                  Result& output) {
  // Products of codes are added as integers. Q4_K's minima go into a sum of their own, which rounds
  // once for each run, and may cancel the other. Applying the scales rounds a few times more.
  const int64_t roundings = call.input(kX).shape.back() / kRun + 4;
  const double loss = 2 * static_cast<double>(roundings) * current_arithmetic.sum.relative;
  const std::vector<Ball> weights = weights_as(values, [=](double exact, GgmlValue value) {
    return Ball(exact, loss * (std::abs(value.scaled) + std::abs(value.minimum)));
  });
  for_each_product(call, as_quantized_activations(call.input(kX).reals, block_format(call)),
                   weights, [&](int64_t position, const Sum<>& sum) {
                     output.also_accept(position,
                                        sum.total_within(deviations_if(call.random.has_input(kX))));
                   });
}

void multiply(const Call& call, Answer& answer) {
  Result& output = answer.results[0];
  const int64_t depth = call.input(kX).shape.back();
  if (output.reals.empty() || depth == 0) return;
  const std::vector<GgmlValue> values = decode_ggml_blocks(call.input(kWeight), block_format(call));
  const bool may_quantize =
      current_arithmetic.precision.relaxations.has(Relaxation::quantized_activations);
  const bool is_random = call.random.has_input(kX);
  // Errors can be taken together only if there is one right answer to measure them from.
  const bool takes_errors_together =
      is_random && call.random.has_input(kWeight) && depth >= kFewestRandomTerms && !may_quantize;
  std::vector<Ball> typical(takes_errors_together ? output.reals.size() : 0);
  for_each_product(
      call, as_stored_factor(call.input(kX).reals),
      as_factor(weights_as(values, [](double exact, GgmlValue) { return constant(exact); })),
      [&](int64_t position, const Sum<>& sum) {
        output.reals[position] = sum.total_within(deviations_if(is_random));
        if (takes_errors_together) typical[position] = sum.total_within(kTypicalOfRandomSigns);
      });
  if (takes_errors_together)
    check_aggregate_error(answer, 0, depth / kRun,
                          [&](int64_t position) { return typical[position]; });
  if (may_quantize) accept_quantized_activations(call, values, output);
}

Op ggml_matmul() {
  Op op{.name = "ggml_matmul", .forward = multiply};
  op.infer = [](const Call& call) {
    return OutputTypes{{call.input(kX).dtype, product_shape(call)}};
  };
  op.parts = [](const Call& call, size_t input) -> IndependentParts {
    const Shape output = product_shape(call);
    if (input == kX) return by_rows(call.input(kX).shape, output);
    return {output.back(), broadcast_positions({output.back(), 1}, call.input(kWeight).shape),
            broadcast_positions({output.back()}, output)};
  };
  op.work = [](const Call& call) {
    return saturating_product(element_count(product_shape(call)), call.input(kX).shape.back());
  };
  op.intermediates = [](const Call& call) {
    return saturating_product(call.input(kWeight).shape[0], call.input(kX).shape.back());
  };
  op.slice_axes = [](const Call& call) {
    std::vector<SliceAxis> axes = leading_axes(call);
    axes.push_back({call.input(kWeight).shape[0], {std::nullopt, 0}, call.input(kX).rank() - 1});
    return axes;
  };
  return op;
}

const Definitions definitions{ggml_dequantize(), ggml_matmul()};

}  // namespace
}  // namespace opconform::ggml_ops
