#include "harness/case/graph_case.hpp"

#include <fmt/format.h>

#include "harness/case/graph_text.hpp"
#include "reference/composition/composition.hpp"

namespace opconform {
namespace {

constexpr int64_t kRunsOfFixedShape = 2;
constexpr size_t kMostSizes = 8;

/// An input can have a gradient if it reaches an output through differentiable operands, and
/// reaches no float result in any other way.
void keep_possible_gradients(Graph& graph) {
  const bool is_backward = graph.subject.direction == Direction::backward;
  for (GraphInput& input : graph.inputs)
    input.wanted &= is_backward && !input.is_constant && has_gradient(input.dtype);
  if (!is_backward) return;
  Graph forward = graph;
  forward.subject.direction = Direction::forward;
  const GraphCalls plain(forward, graph.sizes.empty() ? 0 : graph.sizes.front());
  enum class Flow : uint8_t { none, gradient, blocked };
  std::vector<Flow> flows(plain.values.size());
  for (const ValueIndex id : plain.outputs) flows[id] = Flow::gradient;
  for (auto call = plain.calls.rbegin(); call != plain.calls.rend(); ++call) {
    const Spec& spec = *call->test.subject.spec;
    Flow flow = Flow::none;
    for (const ValueIndex id : call->results) {
      if (!is_float(plain.values[id].dtype)) continue;
      flow = std::max(flow, has_gradient(plain.values[id].dtype) ? flows[id] : Flow::blocked);
    }
    for (size_t i = 0; i < call->inputs.size() && flow != Flow::none; ++i) {
      const ValueIndex id = call->inputs[i];
      const bool passes = spec.input_at(i).differentiable && spec.outputs_without_gradient.empty();
      if (id != kAbsent) flows[id] = std::max(flows[id], passes ? flow : Flow::blocked);
    }
  }
  for (size_t i = 0; i < graph.inputs.size(); ++i)
    graph.inputs[i].wanted &= flows[i] == Flow::gradient;
  require(std::ranges::any_of(graph.inputs, &GraphInput::wanted), "no input has a gradient");
}

Composition composition_of(const Graph& graph, const GraphCalls& calls) {
  Composition composition{.may_be_folded = true};
  for (const GraphStep& step : graph.steps) composition.first_input += step.outputs.size();
  const auto ids_of = [&](const std::vector<ValueIndex>& indices) {
    std::vector<ValueId> ids;
    for (const ValueIndex index : indices) {
      const auto id = static_cast<ValueId>(index);
      ids.push_back(index == kAbsent           ? kNoValue
                    : id < graph.inputs.size() ? id + composition.first_input
                                               : id - graph.inputs.size());
    }
    return ids;
  };
  for (size_t i = 0; i < graph.steps.size(); ++i) {
    Step& step = composition.steps.emplace_back(as_step(*graph.steps[i].spec));
    step.inputs = ids_of(calls.calls[i].inputs);
    step.results = ids_of(calls.calls[i].results);
    step.attributes = [attributes = graph.steps[i].attributes](const Call&) { return attributes; };
  }
  composition.outputs = ids_of(calls.outputs);
  return composition;
}

Spec spec_of(const Graph& graph, const GraphCalls& calls) {
  const Spec& all = *graph.subject.spec;
  Spec spec{.name = all.name,
            .family = all.family,
            .is_builtin = true,
            .composed = std::make_shared<Op>(compose(all.name, composition_of(graph, calls))),
            .all_graphs = &all,
            .outputs = graph.outputs,
            .dtypes = all.dtypes,
            .figures = all.figures};
  spec.op = spec.composed.get();
  spec.composed->elementwise = false;
  for (const GraphInput& input : graph.inputs)
    spec.inputs.push_back(
        {.name = input.name, .dtypes = {input.dtype}, .differentiable = input.wanted});
  for (size_t i = 0; i < calls.cotangents.size(); ++i) {
    if (calls.cotangents[i] == kAbsent) spec.outputs_without_gradient.insert(i);
  }
  for (const GraphStep& step : graph.steps) {
    for (const auto& [function, ulps] : step.spec->own_ulps)
      spec.own_ulps[function] = std::max(spec.own_ulps[function], ulps);
  }
  for (const auto& [function, ulps] : spec.own_ulps) spec.figures.set(function, ulps);
  return spec;
}

CallCase call_of(const CheckedGraph& graph, int64_t run) {
  CallCase call;
  call.cotangent_values.draw = run;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    Operand& operand = *call.inputs.emplace_back(graph.inputs[i]);
    operand.shape = graph.in_run(run).values[i].shape;
    if (!graph.inputs[i].is_constant) operand.values.draw += run;
  }
  return call;
}

void check_outline(const Graph& graph) {
  if (graph.steps.empty() || graph.steps.size() > kMostSteps || graph.sizes.size() > kMostSizes)
    throw InvalidCall(
        fmt::format("a graph has 1 to {} steps, and at most {} sizes", kMostSteps, kMostSizes));
  require(!graph.outputs.empty(), "a graph needs an output");
  require(std::ranges::count(graph.inputs, graph.subject.dtype, &GraphInput::dtype) != 0,
          "no input has the graph's dtype");
  require(graph.sizes.empty() == std::ranges::none_of(graph.inputs, &GraphInput::dynamic_axes),
          "the extent N and its sizes go together");
  for (const GraphInput& input : graph.inputs) {
    const bool is_fixed = input.is_constant || input.values.pattern == "data";
    require(input.dynamic_axes == 0 || !is_fixed, "a constant or literal has no extent N");
    require(input.layout == Layout{} || (!input.is_constant && graph.sizes.empty()),
            "a constant is dense, and so is every input of a graph with sizes");
    require(input.layout.kind != Layout::in_place, "in_place is no layout for an input");
  }
}

}  // namespace

uint32_t CheckedGraph::dynamic_axes(ValueIndex value) const {
  const Shape& first = by_size.front().values[value].shape;
  uint32_t axes = 0;
  for (const GraphCalls& other : by_size) {
    for (size_t axis = 0; axis < first.size(); ++axis)
      axes |= other.values[value].shape[axis] != first[axis] ? 1U << axis : 0;
  }
  return axes;
}

Case graph_case(Graph graph) {
  check_outline(graph);
  keep_possible_gradients(graph);
  const auto checked = std::make_shared<CheckedGraph>(CheckedGraph{std::move(graph)});
  for (const int64_t size : checked->sizes.empty() ? Shape{0} : checked->sizes) {
    const auto rank = [](const GraphValue& value) { return value.shape.size(); };
    const GraphCalls& calls = checked->by_size.emplace_back(*checked, size);
    require(std::ranges::equal(calls.values, checked->by_size.front().values, {}, rank, rank),
            "a rank depends on N");
  }
  for (size_t i = 0; i < checked->inputs.size(); ++i)
    checked->inputs[i].shape = checked->by_size.front().values[i].shape;
  checked->spec = spec_of(*checked, checked->by_size.front());

  Case test{.subject = {&checked->spec, checked->subject.dtype, checked->subject.direction},
            .id = graph_id(*checked),
            .graph = checked};
  const int64_t runs = checked->sizes.empty() ? kRunsOfFixedShape : std::ssize(checked->sizes);
  for (int64_t run = 0; run < runs; ++run) test.calls.push_back(call_of(*checked, run));
  return test;
}

Case graph_of_one_step(const Spec& all_graphs, const Case& step) {
  const Spec& spec = *step.subject.spec;
  const CallCase& call = step.calls.front();
  Graph graph{.subject = {&all_graphs, step.subject.dtype, step.subject.direction}};
  GraphStep& only =
      graph.steps.emplace_back(GraphStep{.spec = &spec, .attributes = call.attributes});
  for (const auto& input : call.inputs) {
    only.inputs.push_back(input ? fmt::format("x{}", graph.inputs.size() + 1) : "");
    if (!input) continue;
    graph.inputs.push_back({*input, only.inputs.back()});
    if (!all_graphs.has_cell(graph.subject.dtype, step.subject.direction))
      graph.subject.dtype = input->dtype;
  }
  for (size_t count = result_types(spec, call).size(); only.outputs.size() < count;)
    only.outputs.push_back(fmt::format("t{}", only.outputs.size() + 1));
  graph.outputs = only.outputs;
  return graph_case(std::move(graph));
}

}  // namespace opconform
