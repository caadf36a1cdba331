#include "harness/case/graph_calls.hpp"

#include <fmt/format.h>

#include <utility>

namespace opconform {

GraphCalls::GraphCalls(const Graph& graph, int64_t size) {
  for (const GraphInput& input : graph.inputs) {
    GraphValue& value = values[define(input, input.name)];
    value.carries_gradient = input.wanted;
    for (size_t axis = 0; axis < value.shape.size(); ++axis) {
      if ((input.dynamic_axes >> axis & 1) != 0) value.shape[axis] = size;
    }
  }
  for (const GraphStep& step : graph.steps) {
    try {
      add_forward_call(graph, step);
    } catch (const InvalidCall& refusal) {
      throw InvalidCall(
          fmt::format("{}={}: {}", fmt::join(step.outputs, ","), step.spec->name, refusal.what()));
    }
  }
  for (const std::string& name : graph.outputs) {
    require(std::ranges::count(outputs, index_of(name)) == 0, "a value is an output twice");
    outputs.push_back(index_of(name));
  }
  results = outputs;
  if (graph.subject.direction == Direction::backward) add_backward_calls(graph);
}

ValueIndex GraphCalls::index_of(const std::string& name) const {
  const auto found = std::ranges::find(values, name, &GraphValue::name);
  if (found == values.end())
    throw InvalidCall(fmt::format(R"("{}" is no input, and no result of an earlier step)", name));
  return static_cast<ValueIndex>(found - values.begin());
}

ValueIndex GraphCalls::define(TensorType type, std::string name) {
  if (!name.empty() && std::ranges::count(values, name, &GraphValue::name) != 0)
    throw InvalidCall(fmt::format(R"("{}" is defined twice)", name));
  values.push_back({std::move(type), std::move(name)});
  return static_cast<ValueIndex>(values.size() - 1);
}

void GraphCalls::add_forward_call(const Graph& graph, const GraphStep& step) {
  const Spec& spec = *step.spec;
  require(can_be_step(spec), "an op that is random, or updates an input, cannot be a step");
  require(step.inputs.size() <= spec.inputs.size() ||
              (!spec.inputs.empty() && spec.inputs.back().variadic),
          "it is given too many inputs");
  StepCall made;
  CallCase call{.attributes = step.attributes};
  call.inputs.resize(std::max(step.inputs.size(), spec.inputs.size()));
  made.inputs.resize(call.inputs.size(), kAbsent);
  bool carries_gradient = false;
  for (size_t i = 0; i < step.inputs.size(); ++i) {
    if (step.inputs[i].empty()) continue;
    const ValueIndex id = made.inputs[i] = index_of(step.inputs[i]);
    call.inputs[i] = id < std::ssize(graph.inputs) ? Operand(graph.inputs[id]) : Operand{};
    static_cast<TensorType&>(*call.inputs[i]) = values[id];
    carries_gradient |= values[id].carries_gradient && spec.input_at(i).differentiable;
  }
  require(spec.inputs.empty() || call.inputs[spec.cell_input], "an input is missing");
  OutputTypes types = result_types(spec, call);
  if (types.size() != step.outputs.size())
    throw InvalidCall(fmt::format("it has {} outputs, not {}", types.size(), step.outputs.size()));
  for (size_t i = 0; i < types.size(); ++i) {
    made.results.push_back(define(types[i], step.outputs[i]));
    values.back().carries_gradient = carries_gradient && has_gradient(types[i].dtype);
  }
  made.test = case_of_step(spec, std::move(call), Direction::forward);
  calls.push_back(std::move(made));
}

ValueIndex GraphCalls::total(const Spec& add, const std::vector<ValueIndex>& terms) {
  ValueIndex sum = terms.front();
  const Operand operand{values[sum]};
  for (const ValueIndex term : std::span(terms).subspan(1)) {
    const ValueIndex earlier = std::exchange(sum, define(operand));
    calls.push_back({.test = case_of_step(add, {.inputs = {operand, operand}}, Direction::forward),
                     .inputs = {earlier, term},
                     .results = {sum},
                     .adds_gradients = true});
  }
  return sum;
}

void GraphCalls::add_backward_calls(const Graph& graph) {
  const Spec& add = *graph.subject.spec->sum_of_gradients;
  std::vector<std::vector<ValueIndex>> terms(values.size());
  for (const ValueIndex id : outputs) {
    cotangents.push_back(values[id].carries_gradient ? define(values[id]) : kAbsent);
    if (cotangents.back() != kAbsent) terms[id].push_back(cotangents.back());
  }
  for (size_t step = graph.steps.size(); step-- > 0;) {
    StepCall made{.inputs = calls[step].inputs, .outputs = calls[step].results};
    if (std::ranges::all_of(made.outputs, [&](ValueIndex id) { return terms[id].empty(); }))
      continue;
    for (const ValueIndex id : made.outputs) {
      if (!values[id].carries_gradient) {
        made.cotangents.push_back(kAbsent);
      } else if (terms[id].empty()) {
        made.cotangents.push_back(define(values[id]));
        values.back().is_zero = true;
      } else {
        made.cotangents.push_back(total(add, terms[id]));
      }
    }
    CallCase call = calls[step].test.calls.front();
    for (size_t i = 0; i < made.inputs.size(); ++i) {
      const ValueIndex id = made.inputs[i];
      const bool is_wanted = id != kAbsent && values[id].carries_gradient;
      made.results.push_back(is_wanted ? terms[id].emplace_back(define(values[id])) : kAbsent);
      if (is_wanted) call.inputs[i]->wanted = true;
    }
    made.test = case_of_step(*graph.steps[step].spec, std::move(call), Direction::backward);
    calls.push_back(std::move(made));
  }
  results.clear();
  for (size_t i = 0; i < graph.inputs.size(); ++i)
    results.push_back(terms[i].empty() ? kAbsent : total(add, terms[i]));
}

}  // namespace opconform
