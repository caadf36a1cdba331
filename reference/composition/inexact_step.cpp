#include "reference/composition/inexact_step.hpp"

#include "reference/composition/unknown_elements.hpp"
#include "reference/evaluate.hpp"
#include "reference/families/elementwise.hpp"
#include "reference/influence.hpp"

namespace opconform {
namespace {

/// Sums and products of such numbers are exact in float32.
bool has_only_small_whole_numbers(const Call& call) {
  const auto is_small = [](Ball x) {
    return x.is_exact() && x.value == std::trunc(x.value) && std::abs(x.value) <= 0x1p11;
  };
  return std::ranges::all_of(call.inputs, [&](const auto& input) {
    return !input || std::ranges::all_of(input->reals, is_small);
  });
}

/// Next to other steps, a + - or * need not be correctly rounded: it may be fused.
Answer evaluate_among_others(const Op& op, const Call& call, const Precision& precision) {
  if (!op.single_step || has_only_small_whole_numbers(call)) return evaluate(op, call, precision);
  Op fused = op;
  fused.single_step = false;
  return evaluate(fused, call, precision);
}

/// A fused kernel need not round a value that an attribute gives to the dtype that it fills.
void unround_constants(const Attributes& attributes, const Precision& precision, Value& filled) {
  const ArithmeticScope scope(precision);
  for (const auto& attribute : attributes.entries()) {
    const double* value = std::get_if<double>(&attribute.second);
    if (value == nullptr || !is_float(filled.dtype)) continue;
    const double stored = as_stored(*value, filled.dtype);
    if (stored == *value) continue;
    for (Ball& x : filled.reals) {
      if (x.value == stored) x = hull(constant(*value), x.is_exact() ? *value : x);
    }
  }
}

/// Whether the step's result may jump or have a kink. Other steps are smooth, and their formulas
/// carry their inputs' radii through.
bool may_jump(const Step& step, const OutputTypes& outputs) {
  const bool gives_floats = std::ranges::all_of(outputs, is_float, &TensorType::dtype);
  return !step.composed && (!gives_floats || (step.op.elementwise && !step.op.single_step));
}

std::vector<Value> values_of(Answer answer) {
  std::vector<Value> values;
  for (Result& result : answer.results) values.emplace_back(std::move(result));
  return values;
}

void widen(std::vector<Value>& values, const Answer& nearby) {
  for (size_t i = 0; i < values.size(); ++i) values[i].widen(nearby.results[i]);
}

std::vector<Value> free_values(const OutputTypes& types) {
  std::vector<Value> values;
  for (const TensorType& type : types) {
    Value& value = values.emplace_back(Result{Tensor::zeros(type)});
    for (int64_t i = 0; i < value.count(); ++i) value.set_free(i);
  }
  return values;
}

/// Each term of a broadcast input's gradient may lie on its own side of a kink, so the terms are
/// bounded before they are added.
std::vector<Value> gradients_across_kinks(const Op& op, const InexactCall& call,
                                          const std::vector<Tensor>& cotangents,
                                          const Precision& precision) {
  const Shape& shape = cotangents.front().shape;
  Call wide = call;
  for (auto& input : wide.inputs) {
    if (input) input = broadcast_to(std::move(*input), shape);
  }
  std::vector<Value> gradients = values_of(differentiate(op, wide, cotangents, precision));
  for_each_probe(call, shape, [&](const Call& probe) {
    widen(gradients, differentiate(op, probe, cotangents, precision));
  });
  const ArithmeticScope scope(precision);
  for (size_t input = 0; input < gradients.size(); ++input) {
    if (!call.has(input) || !is_float(call.input(input).dtype)) continue;
    Result total{Tensor::zeros(call.input(input))};
    scatter_add(gradients[input].reals, broadcast_positions(total.shape, shape), total);
    gradients[input] = Value(std::move(total));
  }
  return gradients;
}

/// A kernel may multiply a cotangent by padding, and so spread a NaN further than the formula does.
void free_what_free_cotangents_reach(const Op& op, const Call& call, const Tensor& cotangent,
                                     std::vector<Value>& gradients) {
  if (std::ranges::all_of(cotangent.reals, &Ball::is_finite)) return;
  Marks outputs;
  for (const Ball g : cotangent.reals) outputs.push_back(g.is_finite() ? 0 : 1);
  const Influence influence(op, call, std::ssize(outputs));
  for (size_t input = 0; input < gradients.size(); ++input) {
    if (gradients[input].reals.empty()) continue;
    const Marks reached = influence.elements_reaching(input, outputs);
    for (size_t i = 0; i < reached.size(); ++i) {
      if (reached[i] != 0) gradients[input].set_free(static_cast<int64_t>(i));
    }
  }
}

}  // namespace

std::vector<Value> evaluate_step(const Step& step, const InexactCall& call,
                                 const Precision& precision) {
  const OutputTypes types = step.op.infer(call);
  try {
    Answer answer = evaluate_among_others(step.op, call, precision);
    const UnknownElements unknown(step, call, types,
                                  std::ranges::any_of(answer.results, &Result::judged_by_check));
    std::vector<Value> results = values_of(std::move(answer));
    if (step.op.moves_data) unround_constants(call.attributes, precision, results.front());
    if (may_jump(step, types) && !call.is_certain()) {
      for_each_probe(
          call, step.op.elementwise ? std::optional(types[0].shape) : std::nullopt,
          [&](const Call& probe) { widen(results, evaluate(step.op, probe, precision)); });
    }
    unknown.free_results(results);
    return results;
  } catch (const InvalidCall&) {
    if (!step.partial) throw;
    return free_values(types);
  }
}

std::vector<Value> differentiate_step(const Step& step, const InexactCall& call,
                                      const std::vector<Tensor>& cotangents,
                                      const Precision& precision) {
  const OutputTypes types = step.op.infer(call);
  std::vector<Value> gradients =
      step.op.elementwise && may_jump(step, types) && !call.is_certain()
          ? gradients_across_kinks(step.op, call, cotangents, precision)
          : values_of(differentiate(step.op, call, cotangents, precision));
  UnknownElements(step, call, types).free_gradients(gradients);
  if (step.op.work && types.size() == 1)
    free_what_free_cotangents_reach(step.op, call, cotangents.front(), gradients);
  return gradients;
}

}  // namespace opconform
