#include "reference/evaluate.hpp"

#include <algorithm>

#include "reference/influence.hpp"

namespace opconform {
namespace {

bool is_non_finite(const Tensor& tensor, int64_t position) {
  return is_float(tensor.dtype) && !std::isfinite(tensor.reals[position].value);
}

bool is_all_finite(const Tensor& tensor) {
  return std::ranges::all_of(tensor.reals, [](Ball x) { return std::isfinite(x.value); });
}

/// The outputs that are, or depend on, NaN or an infinity. Empty if there are none.
Marks non_finite_outputs(const Influence& influence, const Call& call,
                         const std::vector<Tensor>& outputs) {
  const bool has_finite_inputs = std::ranges::all_of(
      call.inputs, [](const auto& input) { return !input || is_all_finite(*input); });
  if (has_finite_inputs && std::ranges::all_of(outputs, is_all_finite)) return {};
  Marks marks =
      has_finite_inputs ? Marks(total_count(outputs)) : influence.outputs_reached_by(is_non_finite);
  for (size_t output = 0; output < outputs.size(); ++output) {
    uint8_t* mark = marks.data() + flat_position(outputs, {output, 0});
    for (const Ball y : outputs[output].reals) *mark++ |= std::isfinite(y.value) ? 0 : 1;
  }
  return marks;
}

// No framework promises anything about a gradient that has met NaN or an infinity.
void free_non_finite_gradients(const Op& op, const Call& call, const std::vector<Tensor>& forward,
                               Answer& gradients) {
  const Influence influence(op, call, total_count(forward));
  const Marks outputs = non_finite_outputs(influence, call, forward);
  for (size_t input = 0; input < gradients.results.size(); ++input) {
    std::vector<Ball>& gradient = gradients.results[input].reals;
    for (Ball& element : gradient) {
      if (!std::isfinite(element.value)) element.radius = kInfinity;
    }
    if (gradient.empty() || outputs.empty()) continue;
    const Marks reached = influence.elements_reaching(input, outputs);
    for (size_t i = 0; i < gradient.size(); ++i) {
      if (reached[i] != 0) gradient[i].radius = kInfinity;
    }
  }
}

}  // namespace

Answer evaluate(const Op& op, const Call& call, const Precision& precision) {
  return evaluate(op, call, op.infer(call), precision);
}

Answer evaluate(const Op& op, const Call& call, const OutputTypes& types,
                const Precision& precision) {
  Answer answer;
  answer.results.reserve(types.size());
  for (const TensorType& type : types) {
    const bool known = std::ranges::count(type.shape, kDataDependent) == 0;
    answer.results.push_back({known ? Tensor::zeros(type) : Tensor::placeholder(type)});
  }
  const ArithmeticScope scope(precision, op.single_step);
  op.forward(call, answer);
  for (Result& result : answer.results) {
    for (const DType dtype = result.dtype; Integer & element : result.integers)
      element = wrap(element.value, dtype);
  }
  return answer;
}

Answer differentiate(const Op& op, const Call& call, const std::vector<Tensor>& cotangents,
                     Precision precision) {
  return differentiate(op, call, evaluate(op, call, precision), cotangents, precision);
}

Answer differentiate(const Op& op, const Call& call, Answer forward,
                     const std::vector<Tensor>& cotangents, Precision precision) {
  precision.whole_range = false;
  const ArithmeticScope scope(precision);

  Upstream upstream{.cotangents = cotangents};
  for (Tensor& result : forward.results) {
    Tensor& output = upstream.outputs.emplace_back(std::move(result));
    if (!is_float(output.dtype)) continue;
    const FloatFormat format = format_of(output.dtype);
    for (Ball& element : output.reals)
      element = through_storage(element, format, precision.relaxations);
  }
  Answer gradients;
  gradients.results.reserve(call.inputs.size());
  for (const auto& input : call.inputs) {
    const bool real = input && is_float(input->dtype);
    gradients.results.push_back({real ? Tensor::zeros(*input) : Tensor{}});
  }
  op.backward(call, upstream, gradients);
  free_non_finite_gradients(op, call, upstream.outputs, gradients);
  return gradients;
}

}  // namespace opconform
