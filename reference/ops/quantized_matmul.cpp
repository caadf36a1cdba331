// Matrix products of which one factor, or both, are narrow elements with scales.
#include "reference/families/aggregate_error.hpp"
#include "reference/families/blocks.hpp"
#include "reference/families/matrix_unit.hpp"
#include "reference/families/product_sums.hpp"

namespace opconform::quantized_matmul_ops {
namespace {

/// The two factors of a product, and what is known of their signs.
struct Factors {
  Lines rows;
  Lines columns;
  bool rows_are_random = false;
  bool columns_are_random = false;
};

/// Bounds one sum, which goes to this column of the result.
using Total = std::function<Ball(Sum<>, int64_t column, Deviations)>;

void multiply(const Factors& factors, const Total& total, size_t result, Answer& answer) {
  std::vector<Ball>& products = answer.results[result].reals;
  const int64_t depth = factors.rows.depth;
  const bool is_random =
      (factors.rows_are_random || factors.columns_are_random) && depth + 1 >= kFewestRandomTerms;
  const bool errors_are_independent =
      is_random && factors.rows_are_random && factors.columns_are_random;
  std::vector<Ball> typical(errors_are_independent ? products.size() : 0);
  ProductSums(factors.columns, is_random)
      .for_each_sum(factors.rows, [&](int64_t row, int64_t column, const Sum<>& sum) {
        const int64_t position = row * factors.columns.count + column;
        products[position] = total(sum, column, deviations_if(is_random));
        if (!typical.empty()) typical[position] = total(sum, column, kTypicalOfRandomSigns);
      });
  if (!typical.empty())
    check_aggregate_error(answer, result, depth,
                          [&](int64_t position) { return typical[position]; });
}

Lines rows_of(const std::vector<Ball>& matrix, const Shape& shape) {
  return {matrix.data(), shape[0], shape[1]};
}

Shape product_shape(const Call& call, size_t bias) {
  const Tensor& left = call.input(0);
  const Tensor& right = call.input(1);
  require(left.rank() == 2 && right.rank() == 2, "the factors must be matrices");
  require(left.shape[1] == right.shape[0], "the inner extents differ");
  if (call.has(bias)) require_shape(call.input(bias), {right.shape[1]}, "bias");
  return {left.shape[0], right.shape[1]};
}

int64_t multiply_adds(const Call& call) {
  return saturating_product(call.input(0).count(), call.input(1).shape[1]);
}

/// Rows of the left factor, or columns of a tensor that is laid out like the right one or its bias.
IndependentParts lines_as_parts(const Call& call, size_t input, bool is_left) {
  const Shape output{call.input(0).shape[0], call.input(1).shape[1]};
  const Shape lines = is_left ? Shape{output[0], 1} : Shape{output[1]};
  return {lines[0], broadcast_positions(lines, call.input(input).shape),
          broadcast_positions(lines, output)};
}

namespace scaled {

constexpr size_t kA = 0;
constexpr size_t kB = 1;
constexpr size_t kScaleOfA = 2;
constexpr size_t kBias = 4;
constexpr size_t kTensorScale = 5;

/// The float8 units of Ada and Hopper keep this much of the largest number in a step.
constexpr double kFloat8Loss = 0x1p-13;
/// Ada adds 16 products in a step, and Hopper 32.
constexpr double kFewestInStep = 16;
constexpr double kMostInStep = 32;

Blocks blocks_of(const Call& call, size_t factor) {
  return {call.input(factor).shape, call.attributes.integers(factor == kA ? "a_block" : "b_block")};
}

OutputTypes infer(const Call& call) {
  const Shape shape = product_shape(call, kBias);
  for (const size_t factor : {kA, kB}) {
    require_element_dtype(call.input(factor).dtype);
    require_scale_dtype(call.input(kScaleOfA + factor).dtype);
    require_shape(call.input(kScaleOfA + factor), blocks_of(call, factor).grid(),
                  factor == kA ? "a_scale" : "b_scale");
  }
  require(is_float(call.input(kA).dtype) == is_float(call.input(kB).dtype),
          "int8 cannot be multiplied by a float");
  require(!call.has(kBias) || has_gradient(call.input(kBias).dtype),
          "the bias must be a float of 16 bits or more");
  require_tensor_scale(call, kTensorScale);
  return {{dequantized_dtype(call), shape}};
}

bool accumulates_in_13_bits(const Call& call) {
  return is_float(call.input(kA).dtype) &&
         current_arithmetic.precision.relaxations.has(Relaxation::float8_accumulate);
}

std::vector<Ball> factor_of(const Call& call, size_t input) {
  Tensor elements = call.input(input);
  if (is_float(elements.dtype)) {
    // As in allowing_for_subnormals: a subnormal factor is aligned as if it were larger.
    const double normal = format_of(elements.dtype).smallest_normal;
    const double loss =
        accumulates_in_13_bits(call) ? (kMostInStep + 1) * kFloat8Loss : 5 * 0x1p-23;
    for (Ball& x : elements.reals) {
      if (std::abs(x.value) < normal && x.value != 0) x.radius += loss * normal;
    }
  }
  std::vector<Ball> values =
      scaled_elements(elements, call.input(kScaleOfA + input), blocks_of(call, input));
  if (input == kA) {
    for (const Ball scale = tensor_scale(call, kTensorScale); Ball & value : values)
      value = value * scale;
  }
  return as_factor(std::move(values));
}

/// Each step cuts its products, its accumulator and its result towards zero. What the products lose
/// has their signs, and so grows only with the root of their number if those are random.
Ball total_in_13_bits(const Sum<>& sum, int64_t depth, Deviations deviations) {
  const double terms = std::max(static_cast<double>(sum.terms()), 1.0);
  const double steps = std::min(terms, std::ceil(static_cast<double>(depth) / kFewestInStep) + 1);
  const double losses = 2 * steps + std::min(terms, deviations.count * std::sqrt(terms));
  const StepLoss plain = current_arithmetic.sum;
  FloatFormat format = *plain.format;
  format.epsilon = std::max(format.epsilon, kFloat8Loss);
  current_arithmetic.sum.format = &format;
  current_arithmetic.sum.relative += kFloat8Loss * losses / (2 * terms);
  const Ball total = sum.total_within(deviations);
  current_arithmetic.sum = plain;
  return total;
}

void forward(const Call& call, Answer& answer) {
  const ArithmeticScope scope(dequantized_precision(call));
  const std::vector<Ball> a = factor_of(call, kA);
  const std::vector<Ball> b = factor_of(call, kB);
  const int64_t depth = call.input(kA).shape[1];
  const auto total = [&, is_cut = accumulates_in_13_bits(call)](Sum<> sum, int64_t column,
                                                                Deviations deviations) {
    if (call.has(kBias)) sum.add(call.input(kBias).reals[column]);
    return is_cut ? total_in_13_bits(sum, depth, deviations) : sum.total_within(deviations);
  };
  multiply({rows_of(a, call.input(kA).shape), rows_of(b, call.input(kB).shape).transposed(),
            call.random.has_input(kA), call.random.has_input(kB)},
           total, 0, answer);
}

IndependentParts parts(const Call& call, size_t input) {
  return input == kA || input == kB || input == kBias ? lines_as_parts(call, input, input == kA)
                                                      : IndependentParts{};
}

std::vector<SliceAxis> slice_axes(const Call& call) {
  std::vector<SliceAxis> axes;
  for (const size_t factor : {kA, kB}) {
    auto slices = blocks_of(call, factor).slices(call, factor, factor, {kScaleOfA + factor});
    if (!slices) continue;
    if (factor == kB && call.has(kBias)) slices->of_inputs[kBias] = 0;
    axes.push_back(*slices);
  }
  return axes;
}

}  // namespace scaled

namespace weight_only {

constexpr size_t kX = 0;
constexpr size_t kWeight = 1;
constexpr size_t kScales = 2;
constexpr size_t kZeros = 3;
constexpr size_t kBias = 4;

Blocks groups_of(const Call& call) {
  return {call.input(kWeight).shape, {call.attributes.integer("group"), 1}};
}

OutputTypes infer(const Call& call) {
  const Shape shape = product_shape(call, kBias);
  const Tensor& x = call.input(kX);
  const Tensor& weight = call.input(kWeight);
  require(has_gradient(x.dtype), "x must be a float of 16 bits or more");
  require(!is_float(weight.dtype) && weight.dtype != DType::boolean && bits_of(weight.dtype) <= 8,
          "the weight must be an integer of 4 or 8 bits");
  require_same_dtype(x, call.input(kScales));
  require_shape(call.input(kScales), groups_of(call).grid(), "scales");
  if (call.has(kZeros)) {
    require_same_dtype(weight, call.input(kZeros));
    require_shape(call.input(kZeros), call.input(kScales).shape, "zeros");
  }
  if (call.has(kBias)) require_same_dtype(x, call.input(kBias));
  return {{x.dtype, shape}};
}

/// A kernel may sum x * weight and x * zero apart, over `terms` terms, and subtract afterwards.
std::vector<Ball> dequantized_weight(const Call& call, int64_t terms, bool has_random_signs) {
  const Tensor& weight = call.input(kWeight);
  const IndexMap group_of = groups_of(call).membership();
  const auto count = static_cast<double>(terms);
  const double roundings =
      2 + 2 * (has_random_signs && terms >= kFewestRandomTerms ? std::sqrt(count) : count);
  const double loss = roundings * format_of(compute_type(call.input(kX).dtype)).epsilon / 2;
  std::vector<Ball> values(group_of.size());
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    const Ball scale = call.input(kScales).reals[group_of[i]];
    const double zero = call.has(kZeros) ? call.input(kZeros).number(group_of[i]) : 0;
    values[i] = (weight.number(i) - zero) * scale;
    if (zero != 0 && values[i].is_finite())
      values[i].radius += loss * (std::abs(weight.number(i)) + std::abs(zero)) * scale.reach();
  }
  return as_stored_factor(values);
}

void forward(const Call& call, Answer& answer) {
  const Shape& shape = call.input(kWeight).shape;
  const int64_t group = call.attributes.integer("group");
  const bool is_random = call.random.has_input(kX);
  const std::vector<Ball> x = as_stored_factor(call.input(kX).reals);
  const std::vector<Ball> weight =
      dequantized_weight(call, group == 0 ? shape[0] : std::min(group, shape[0]), is_random);
  const auto total = [&](Sum<> sum, int64_t column, Deviations deviations) {
    if (call.has(kBias)) sum.add(call.input(kBias).reals[column]);
    return sum.total_within(deviations);
  };
  multiply({rows_of(x, call.input(kX).shape), rows_of(weight, shape).transposed(), is_random},
           total, 0, answer);
}

void backward(const Call& call, const Upstream& upstream, Answer& gradients) {
  const Tensor& cotangent = upstream.cotangents[0];
  const bool is_random = call.random.cotangents;
  const std::vector<Ball> g = as_stored_factor(cotangent.reals);
  const std::vector<Ball> weight = dequantized_weight(call, cotangent.shape[1], is_random);
  multiply(
      {rows_of(g, cotangent.shape), rows_of(weight, call.input(kWeight).shape), is_random},
      [](const Sum<>& sum, int64_t, Deviations deviations) { return sum.total_within(deviations); },
      kX, gradients);
  if (!call.has(kBias)) return;
  std::vector<Sum<>> sums(cotangent.shape[1]);
  for (size_t i = 0; i < g.size(); ++i) sums[i % sums.size()].add(g[i]);
  write_totals(sums, gradients.results[kBias].reals.data(), deviations_if(is_random));
}

IndependentParts parts(const Call& call, size_t input) {
  IndependentParts lines = lines_as_parts(call, input, input == kX);
  if (input == kScales) lines.frozen = identity_positions(call.input(input).shape);
  return lines;
}

std::vector<SliceAxis> slice_axes(const Call& call) {
  SliceAxis rows{call.input(kX).shape[0], {0}, 0};
  rows.of_inputs.resize(call.inputs.size());
  SliceAxis columns = *groups_of(call).slices(call, 1, kWeight, {kScales, kZeros});
  if (call.has(kBias)) columns.of_inputs[kBias] = 0;
  return {rows, columns};
}

}  // namespace weight_only

const Definitions definitions{
    {.name = "scaled_matmul",
     .infer = scaled::infer,
     .forward = scaled::forward,
     .parts = scaled::parts,
     .work = multiply_adds,
     .slice_axes = scaled::slice_axes},
    {.name = "weight_only_matmul",
     .infer = weight_only::infer,
     .forward = weight_only::forward,
     .backward = weight_only::backward,
     .parts = weight_only::parts,
     .work = multiply_adds,
     .slice_axes = weight_only::slice_axes},
};

}  // namespace
}  // namespace opconform::quantized_matmul_ops
