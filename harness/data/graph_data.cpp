#include "harness/data/graph_data.hpp"

#include "harness/case/case_id.hpp"
#include "harness/case/graph_case.hpp"
#include "harness/data/inputs.hpp"
#include "harness/data/values.hpp"

namespace opconform {

Call make_graph_call(const Case& graph, size_t run, uint64_t seed) {
  const CallCase& description = graph.calls[run];
  Call call = make_call(graph.subject, description, seed);
  std::set<ValueIndex> read;
  for (const StepCall& step :
       std::span(graph.graph->in_run(run).calls).first(graph.graph->steps.size())) {
    CallCase own = step.test.calls.front();
    std::vector<size_t> particular;
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const ValueIndex id = step.inputs[i];
      if (id == kAbsent || id >= std::ssize(description.inputs)) continue;
      own.inputs[i] = description.inputs[id];
      if (read.insert(id).second && own.inputs[i]->values.pattern == Values().pattern &&
          !step.test.subject.spec->input_at(i).takes_any_value())
        particular.push_back(i);
    }
    if (particular.empty()) continue;
    Call made = make_call(step.test.subject, own, seed);
    for (const size_t i : particular) call.inputs[step.inputs[i]] = std::move(made.inputs[i]);
    call.random = {};
  }
  return call;
}

std::vector<Tensor> values_in_run(const PreparedCase& graph, size_t run) {
  const CheckedGraph& checked = *graph.test.graph;
  std::vector<Tensor> values;
  for (const auto& input : graph.calls[run].call.inputs) values.push_back(*input);
  for (const StepCall& step : std::span(checked.in_run(run).calls).first(checked.steps.size())) {
    Call call{.attributes = step.test.calls.front().attributes};
    for (const ValueIndex id : step.inputs)
      call.inputs.push_back(id == kAbsent ? std::nullopt : std::optional(values[id]));
    try {
      for (const Result& result : answer_for(step.test.subject, call, {}, {}).results)
        values.push_back(decode(result, encode(result)));
    } catch (const InvalidCall&) {
      break;
    }
  }
  return values;
}

std::vector<Case> steps_alone(const PreparedCase& graph, size_t run) {
  const std::vector<Tensor> values = values_in_run(graph, run);
  const auto is_at_hand = [&](ValueIndex id) { return id < std::ssize(values); };
  const std::vector<GraphInput>& inputs = graph.test.graph->inputs;
  std::vector<Case> cases;
  for (const StepCall& step : graph.test.graph->in_run(run).calls) {
    const bool is_backward = step.test.subject.direction == Direction::backward;
    if (!std::ranges::all_of(is_backward ? step.outputs : step.results, is_at_hand)) continue;
    Case& test = cases.emplace_back(step.test);
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const ValueIndex id = step.inputs[i];
      if (id == kAbsent) continue;
      Operand& operand = *test.calls.front().inputs[i];
      operand.values = spelt_out(values[id]);
      if (id < std::ssize(inputs)) operand.layout = inputs[id].layout;
    }
    test.id = case_id(test);
  }
  return cases;
}

}  // namespace opconform
