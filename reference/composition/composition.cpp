#include "reference/composition/composition.hpp"

#include <fmt/format.h>

#include <memory>

#include "reference/complex_rules.hpp"
#include "reference/composition/merged_parts.hpp"
#include "reference/composition/trace.hpp"

namespace opconform {
namespace {

OutputTypes infer_step(const Step& step, const Call& call) {
  OutputTypes types = step.op.infer(call);
  require_real(call, types, "a step cannot take or give complex numbers");
  if (types.size() != step.results.size()) {
    throw InvalidCall(fmt::format("it has {} outputs, not {}", types.size(), step.results.size()));
  }
  for (const TensorType& type : types) {
    require(std::ranges::count(type.shape, kDataDependent) == 0,
            "the shape of its output depends on the data, so it cannot be a step");
  }
  return types;
}

/// As in "add(float16 [2, 3], float16 [4])".
std::string describe_call(const Op& op, const Call& call) {
  std::vector<std::string> inputs;
  for (const auto& input : call.inputs) {
    inputs.push_back(input ? fmt::format("{} {}", name_of(input->dtype), describe(input->shape))
                           : "none");
  }
  return fmt::format("{}({})", op.name, fmt::join(inputs, ", "));
}

OutputTypes output_types(const Composition& composition, const Call& call) {
  const OutputTypes results = composition.result_types(call);
  OutputTypes outputs;
  for (const ValueId id : composition.outputs) {
    outputs.push_back(id < composition.first_input
                          ? results[id]
                          : TensorType(call.input(id - composition.first_input)));
  }
  return outputs;
}

/// The elements of all results, and what each step adds by one of its measures of cost.
int64_t total_cost(const Composition& composition, const Call& call,
                   std::function<int64_t(const Call&)> Op::*measure) {
  const OutputTypes results = composition.result_types(call);
  int64_t cost = 0;
  for (const Step& step : composition.steps) {
    if (step.op.*measure)
      cost += (step.op.*measure)(composition.step_signature(step, call, results));
    for (const ValueId id : step.results) cost += element_count(results[id].shape);
  }
  return cost;
}

}  // namespace

std::vector<ValueId> Composition::operands(const Step& step, const Call& call) const {
  std::vector<ValueId> ids;
  for (const ValueId id : step.inputs) {
    const bool absent = id == kNoValue || (id >= first_input && !call.has(id - first_input));
    ids.push_back(absent ? kNoValue : id);
    if (absent || id != variadic_input) continue;
    for (ValueId more = id + 1; more < first_input + call.inputs.size(); ++more)
      ids.push_back(more);
  }
  return ids;
}

Call Composition::step_signature(const Step& step, const Call& call,
                                 const OutputTypes& results) const {
  return step_call(step, call, [&](ValueId id) {
    return id < first_input ? Tensor::placeholder(results[id])
                            : Tensor::placeholder(call.input(id - first_input));
  });
}

OutputTypes Composition::result_types(const Call& call) const {
  OutputTypes results;
  for (size_t i = 0; i < steps.size(); ++i) {
    const Call signature = step_signature(steps[i], call, results);
    try {
      std::ranges::move(infer_step(steps[i], signature), std::back_inserter(results));
    } catch (const InvalidCall& refusal) {
      throw InvalidStep(
          i, fmt::format("{}: {}", describe_call(steps[i].op, signature), refusal.what()));
    }
  }
  return results;
}

Op compose(std::string name, Composition composition) {
  const auto shared = std::make_shared<const Composition>(std::move(composition));
  const auto is_elementwise = [](const Step& step) { return step.op.elementwise; };
  return {.name = std::move(name),
          .infer = [shared](const Call& call) { return output_types(*shared, call); },
          .forward = [shared](const Call& call,
                              Answer& answer) { Trace(*shared, call).outputs(answer); },
          .backward =
              [shared](const Call& call, const Upstream& upstream, Answer& gradients) {
                Trace(*shared, call).gradients(upstream.cotangents, gradients);
              },
          .parts = [shared](const Call& call,
                            size_t input) { return merged_parts(*shared, call, input); },
          .elementwise =
              shared->outputs.size() == 1 && std::ranges::all_of(shared->steps, is_elementwise),
          .work = [shared](const Call& call) { return total_cost(*shared, call, &Op::work); },
          .intermediates =
              [shared](const Call& call) { return total_cost(*shared, call, &Op::intermediates); }};
}

}  // namespace opconform
