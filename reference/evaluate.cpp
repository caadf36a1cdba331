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

/// The inputs that hold NaN or an infinity, other than masks that hide terms with it.
std::vector<const Tensor*> non_finite_inputs(const Op& op, const Call& call) {
  std::vector<const Tensor*> inputs;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.has(i) && !is_all_finite(call.input(i)) && !(op.only_hides && op.only_hides(call, i)))
      inputs.push_back(&call.input(i));
  }
  return inputs;
}

/// The outputs that are NaN or an infinity, or depend on one in `inputs`. Empty if there are none.
Marks non_finite_outputs(const Influence& influence, const std::vector<const Tensor*>& inputs,
                         const Upstream& upstream) {
  const std::vector<Tensor>& outputs = upstream.outputs;
  if (inputs.empty() && std::ranges::all_of(outputs, is_all_finite)) return {};
  const auto spoils = [&](const Tensor& tensor, int64_t position) {
    return is_non_finite(tensor, position) && std::ranges::count(inputs, &tensor) != 0;
  };
  Marks marks = inputs.empty() ? Marks(total_count(outputs)) : influence.outputs_reached_by(spoils);
  for (size_t output = 0; output < outputs.size(); ++output) {
    uint8_t* mark = marks.data() + flat_position(outputs, {output, 0});
    for (size_t i = 0; i < outputs[output].reals.size(); ++i) {
      const Ball y = outputs[output].reals[i];
      // Such is the saved logsumexp of a query that sees no key, which backward must cope with.
      const bool is_only_saved = output > 0 && y.is_exactly(-kInfinity) &&
                                 upstream.cotangents[output].reals[i].is_exactly(0);
      mark[i] |= std::isfinite(y.value) || is_only_saved ? 0 : 1;
    }
  }
  return marks;
}

// No framework promises anything about a gradient that has met NaN or an infinity.
void free_non_finite_gradients(const Op& op, const Call& call, const Upstream& upstream,
                               Answer& gradients) {
  const Influence influence(op, call, total_count(upstream.outputs));
  const Marks outputs = non_finite_outputs(influence, non_finite_inputs(op, call), upstream);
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
  free_non_finite_gradients(op, call, upstream, gradients);
  return gradients;
}

}  // namespace opconform
