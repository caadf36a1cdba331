// The product of complex matrices, as one of real matrices that are twice as deep. Each component
// is then a single real sum, with matmul's bound and relaxations.
#include "reference/complex_rules.hpp"
#include "reference/complex_tensor.hpp"
#include "reference/evaluate.hpp"

namespace opconform::complex_matmul_ops {
namespace {

/// A real matrix that stands for a complex one.
struct Embedding {
  Tensor real;
  /// Where each element starts in it.
  IndexMap starts;
  Shape strides;

  /// Zeros, with these axes of `shape` twice as long.
  Embedding(DType dtype, const Shape& shape, std::initializer_list<size_t> doubled) {
    Shape longer = shape;
    for (const size_t axis : doubled) longer[axis] *= 2;
    real = Tensor::zeros({component_type(dtype), longer});
    Shape steps = strides = dense_strides(longer);
    for (const size_t axis : doubled) steps[axis] *= 2;
    starts = strided_positions(shape, steps);
  }
};

/// A complex factor or product, as a batch of matrices.
struct ComplexMatrices {
  const Tensor& tensor;
  Shape shape;
  /// A factor's inner axis, or the axis of the product that a factor's blocks double.
  size_t axis;

  /// Each element as its two components, side by side along the axis.
  [[nodiscard]] Embedding as_pairs() const {
    Embedding pairs(tensor.dtype, shape, {axis});
    for (size_t i = 0; i < tensor.reals.size(); ++i)
      pairs.real.reals[position_in(pairs, i)] = tensor.reals[i];
    return pairs;
  }

  [[nodiscard]] int64_t position_in(const Embedding& pairs, size_t component) const {
    return pairs.starts[component / 2] + (component % 2 == 0 ? 0 : pairs.strides[axis]);
  }

  /// Each element as the 2 by 2 block that multiplies a pair as the element does.
  [[nodiscard]] Tensor as_blocks() const {
    const size_t outer = 2 * shape.size() - 3 - axis;
    Embedding blocks(tensor.dtype, shape, {axis, outer});
    for (size_t i = 0; i < blocks.starts.size(); ++i) {
      Ball* block = &blocks.real.reals[blocks.starts[i]];
      block[0] = block[blocks.strides[axis] + blocks.strides[outer]] = tensor.reals[2 * i];
      block[blocks.strides[outer]] = tensor.reals[2 * i + 1];
      block[blocks.strides[axis]] = -tensor.reals[2 * i + 1];
    }
    return std::move(blocks.real);
  }
};

const std::array<const char*, 2> kTransposes{"transpose_x", "transpose_y"};

bool is_transposed(const Call& call, size_t input) {
  return call.input(input).rank() > 1 && call.attributes.flag(kTransposes[input]);
}

ComplexMatrices factor_of(const Call& call, size_t input) {
  Shape shape = call.input(input).shape;
  if (shape.size() == 1) shape.insert(input == 0 ? shape.begin() : shape.end(), 1);
  const size_t inner = shape.size() - (is_transposed(call, input) == (input == 1) ? 1 : 2);
  return {call.input(input), shape, inner};
}

/// The real call in which one input is `pairs`, and the other is made of blocks.
Call real_call(const Call& call, size_t paired, Tensor pairs) {
  Call real{.attributes = call.attributes, .random = call.random};
  real.inputs.resize(2);
  real.inputs[paired] = std::move(pairs);
  real.inputs[1 - paired] = factor_of(call, 1 - paired).as_blocks();
  for (const size_t input : {0, 1})
    real.attributes.set(kTransposes[input], is_transposed(call, input));
  return real;
}

bool has_infinity(const Tensor& tensor) {
  return std::ranges::any_of(tensor.reals, [](Ball x) { return std::isinf(x.value); });
}

void product(const Op& real, const Call& call, Answer& answer) {
  const Call embedded = real_call(call, 0, factor_of(call, 0).as_pairs().real);
  std::vector<Ball>& z = answer.results[0].reals;
  z = std::move(evaluate(real, embedded, current_arithmetic.precision).results[0].reals);
  // As in mul, libraries differ on what an infinite factor gives.
  if (!has_infinity(call.input(0)) && !has_infinity(call.input(1))) return;
  for (Ball& component : z) {
    if (!std::isfinite(component.value)) component.radius = kInfinity;
  }
}

void product_gradients(const Op& real, const Call& call, const Upstream& upstream,
                       Answer& gradients) {
  for (const size_t input : {0, 1}) {
    const ComplexMatrices factor = factor_of(call, input);
    const Embedding pairs = factor.as_pairs();
    const Call embedded = real_call(call, input, pairs.real);
    Shape shape = real.infer(embedded)[0].shape;
    const size_t doubled = shape.size() - 1 - input;
    shape[doubled] /= 2;
    const std::vector cotangents{
        ComplexMatrices{upstream.cotangents[0], shape, doubled}.as_pairs().real};
    // The gradients of a product do not read it.
    const Answer of_pairs = differentiate(real, embedded, {{{Tensor::zeros(cotangents[0])}}},
                                          cotangents, current_arithmetic.precision);
    std::vector<Ball>& gradient = gradients.results[input].reals;
    for (size_t i = 0; i < gradient.size(); ++i)
      gradient[i] = of_pairs.results[input].reals[factor.position_in(pairs, i)];
  }
}

const ComplexRules rules{{"matmul", product, product_gradients}};

}  // namespace
}  // namespace opconform::complex_matmul_ops
