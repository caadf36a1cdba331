#include "reference/evaluate.hpp"

#include "reference/influence.hpp"

namespace opconform {
namespace {

bool is_non_finite(const Tensor& tensor, int64_t position) {
  return is_float(tensor.dtype) && !std::isfinite(tensor.reals[position].value);
}

// No framework promises anything about a gradient that has met NaN or an infinity.
void free_non_finite_gradients(const Op& op, const Call& call, const Answer& forward,
                               Answer& gradients) {
  const Influence influence(op, call, total_count(forward.results));
  Marks outputs = influence.outputs_reached_by(is_non_finite);
  auto mark = outputs.begin();
  for (const Result& output : forward.results) {
    for (int64_t i = 0, count = output.count(); i < count; ++i)
      *mark++ |= is_non_finite(output, i) ? 1 : 0;
  }
  for (size_t input = 0; input < gradients.results.size(); ++input) {
    std::vector<Ball>& gradient = gradients.results[input].reals;
    if (gradient.empty()) continue;
    const Marks reached = influence.elements_reaching(input, outputs);
    for (size_t i = 0; i < gradient.size(); ++i) {
      if (reached[i] != 0 || !gradient[i].is_finite())
        gradient[i] = unconstrained(gradient[i].value);
    }
  }
}

}  // namespace

Answer evaluate(const Op& op, const Call& call, const Precision& precision) {
  Answer answer;
  for (const TensorType& type : op.infer(call)) {
    const bool known = std::ranges::count(type.shape, kDataDependent) == 0;
    answer.results.push_back({known ? Tensor::zeros(type) : Tensor::placeholder(type)});
  }
  const ArithmeticScope scope(precision, op.single_step);
  op.forward(call, answer);
  for (Result& result : answer.results) {
    for (Integer& element : result.integers) element = wrap(element.value, result.dtype);
  }
  return answer;
}

Answer differentiate(const Op& op, const Call& call, const std::vector<Tensor>& cotangents,
                     Precision precision) {
  const Answer forward = evaluate(op, call, precision);
  precision.whole_range = false;
  const ArithmeticScope scope(precision);

  Upstream upstream{.cotangents = cotangents};
  for (const Result& result : forward.results) {
    Tensor& output = upstream.outputs.emplace_back(result);
    for (Ball& element : output.reals) element = through_storage(element, output.dtype);
  }
  Answer gradients;
  for (const auto& input : call.inputs) {
    const bool real = input && is_float(input->dtype);
    gradients.results.push_back({real ? Tensor::zeros(*input) : Tensor{}});
  }
  op.backward(call, upstream, gradients);
  free_non_finite_gradients(op, call, forward, gradients);
  return gradients;
}

}  // namespace opconform
