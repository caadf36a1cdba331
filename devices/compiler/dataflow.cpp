#include "devices/compiler/dataflow.hpp"

#include <algorithm>
#include <span>

#include "devices/kernels/catalogue.hpp"

namespace opconform::compiler {

std::vector<int> Node::reads() const {
  std::vector<int> all = inputs;
  if (is_backward()) {
    all.insert(all.end(), outputs.begin(), outputs.end());
    all.insert(all.end(), cotangents.begin(), cotangents.end());
  }
  std::erase(all, OC_ABSENT);
  return all;
}

Dataflow::Dataflow(const Graph& graph, const Call& call)
    : values(graph.values), input_count(graph.input_count), results(graph.outputs) {
  for (const GraphStep& step : graph.steps) nodes.push_back({step});
  if (call.is_backward()) differentiate(graph, call);
}

int Dataflow::last_use(int value) const {
  int node = static_cast<int>(nodes.size());
  if (std::ranges::count(results, value) != 0) return node;
  while (node-- > 0 && std::ranges::count(nodes[node].reads(), value) == 0) {
  }
  return node;
}

int64_t Dataflow::readers(int value) const {
  int64_t count = std::ranges::count(results, value);
  for (const Node& node : nodes) count += std::ranges::count(node.reads(), value);
  return count;
}

int Dataflow::define_like(int value) {
  values.push_back({"", values[value].dtype, values[value].shape});
  return static_cast<int>(values.size()) - 1;
}

int Dataflow::total(int value, const std::vector<int>& terms) {
  if (terms.empty()) {
    const int zeros = define_like(value);
    const GraphValue& like = values[value];
    values[zeros].constant.emplace(kernels::element_count(like.shape) * OC_DTYPE_BYTES(like.dtype));
    return zeros;
  }
  int sum = terms.front();
  for (const int term : std::span(terms).subspan(1)) {
    nodes.push_back({{"add", values[value].dtype, {sum, term}, {define_like(value)}}});
    sum = nodes.back().outputs.front();
  }
  return sum;
}

void Dataflow::differentiate(const Graph& graph, const Call& call) {
  std::vector<bool> has_gradient(values.size());
  for (size_t i = 0; i < input_count; ++i) has_gradient[i] = call.wanted(i);
  const auto is_differentiated = [&](int value) {
    return value != OC_ABSENT && has_gradient[value];
  };
  for (const GraphStep& step : graph.steps) {
    const bool passes_on = kernels::op_named(step.op).backward != nullptr &&
                           std::ranges::any_of(step.inputs, is_differentiated);
    for (const int output : step.outputs)
      has_gradient[output] = passes_on && kernels::kFloats.contains(values[output].dtype);
  }

  std::vector<std::vector<int>> terms(values.size());
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const int output = graph.outputs[i];
    const bool is_given = call.raw().cotangents[i] != nullptr;
    cotangents.push_back(is_given ? terms[output].emplace_back(define_like(output)) : OC_ABSENT);
  }
  for (auto step = graph.steps.rbegin(); step != graph.steps.rend(); ++step) {
    if (std::ranges::all_of(step->outputs, [&](int value) { return terms[value].empty(); }))
      continue;
    Node node{*step};
    for (const int output : step->outputs)
      node.cotangents.push_back(has_gradient[output] ? total(output, terms[output]) : OC_ABSENT);
    for (const int input : step->inputs)
      node.gradients.push_back(
          is_differentiated(input) ? terms[input].emplace_back(define_like(input)) : OC_ABSENT);
    if (std::ranges::any_of(step->inputs, is_differentiated)) nodes.push_back(std::move(node));
  }
  results.clear();
  for (int input = 0; input < static_cast<int>(input_count); ++input)
    results.push_back(call.wanted(input) ? total(input, terms[input]) : OC_ABSENT);
}

}  // namespace opconform::compiler
