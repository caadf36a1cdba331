#include "harness/generate/graphs/patterns.hpp"
#include "harness/generate/instance.hpp"
#include "harness/spec/step_attributes.hpp"

namespace opconform::patterns {
namespace {

/// Nothing is known about such a result, so only steps that take any value may follow.
constexpr Span kUnknownSpan{-32, 32};
constexpr size_t kMostCallsOfModel = 4;

CallCase any_call(GraphBuilder& b, const Spec& spec) {
  const std::vector<Instance> instances = Instance::all_of({&spec, b.dtype});
  if (instances.empty()) throw Unsuitable();
  const Instance& instance = b.draw().pick(instances);
  const std::vector<CallCase> calls = instance.calls(4, std::to_string(b.draw().bits()));
  if (calls.empty() || instance.run_rank() > 4) throw Unsuitable();
  return b.draw().pick(calls);
}

/// Ordinary values become those that the op needs: see data/graph_data.hpp.
Node operand_for(GraphBuilder& b, const Spec& spec, const CallCase& call, size_t i) {
  const InputSpec& declared = spec.input_at(i);
  const Operand& operand = *call.inputs[i];
  if (!declared.takes_any_value() || operand.dtype != b.dtype)
    return b.add_input({TensorType(operand)}, kUnknownSpan);
  if (i == 0 || !spec.op->work) return b.input(operand);
  const int64_t results = element_count(spec.op->infer(call.signature())[0].shape);
  return moves::weights(b, operand,
                        spec.op->work(call.signature()) / std::max<int64_t>(results, 1));
}

Node apply_call(GraphBuilder& b, const Spec& spec, const CallCase& call,
                const std::optional<Node>& first) {
  Application step{spec.name, {}, call.attributes.entries(), kUnknownSpan};
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    step.inputs.push_back(!call.inputs[i]   ? std::nullopt
                          : i == 0 && first ? first
                                            : operand_for(b, spec, call, i));
  }
  return b.apply(step);
}

Node followed(GraphBuilder& b, const Node& x, int64_t count) {
  using namespace moves;
  return chain(b, x, count, {bias, scale, residual, activation, view, transpose, reshape, reduce});
}

}  // namespace

Node around_any_op(GraphBuilder& b) {
  const Spec& spec = *b.draw().pick(b.ops.others);
  if (!b.has(spec.name)) throw Unsuitable();
  const CallCase call = any_call(b, spec);
  std::optional<Node> first;
  if (!call.inputs.empty() && call.inputs[0] && spec.inputs[0].takes_any_value() &&
      call.inputs[0]->dtype == b.dtype && b.chance(0.7)) {
    first = chain(b, b.input(*call.inputs[0]), 1,
                  {moves::bias, moves::scale, moves::residual, moves::unary});
    if (TensorType(*first) != *call.inputs[0] || first->span.reach() > 8) throw Unsuitable();
  }
  return followed(b, apply_call(b, spec, call, first), b.between(first ? 0 : 1, 2));
}

Node steps_of_fused_op(GraphBuilder& b) {
  if (b.ops.fused.empty()) throw Unsuitable();
  const Spec& spec = *b.draw().pick(b.ops.fused);
  const CallCase call = any_call(b, spec);
  std::multimap<std::string, Node> values;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const InputSpec& declared = spec.input_at(i);
    if (!call.inputs[i]) continue;
    const double low = std::max(declared.lowest, std::min(-2.0, declared.highest - 2));
    const Span span{low, std::min(declared.highest, std::max(2.0, low + 2))};
    values.emplace(declared.name, declared.role == Role::data ? b.input(*call.inputs[i], span)
                                                              : operand_for(b, spec, call, i));
  }
  for (const StepSpec& described : spec.steps) {
    Application step{
        described.op, {}, attributes_in_call(described, call.signature()).entries(), kUnknownSpan};
    for (const std::string& name : described.inputs) {
      const auto [first, end] = values.equal_range(name);
      if (first == end) step.inputs.emplace_back();
      for (auto value = first; value != end; ++value) step.inputs.emplace_back(value->second);
    }
    const std::vector<Node> results = b.apply_for_all(step);
    for (size_t i = 0; i < results.size(); ++i) values.emplace(described.outputs[i], results[i]);
  }
  for (const std::string& name : spec.outputs)
    b.graph.outputs.push_back(values.find(name)->second.name);
  return b.nodes.back();
}

Node model_calls(GraphBuilder& b, std::span<const Case> calls) {
  b.most_elements = INT32_MAX;
  Node x = apply_call(b, *calls.front().subject.spec, calls.front().calls.front(), std::nullopt);
  const auto wanted = static_cast<size_t>(b.between(1, kMostCallsOfModel));
  for (const Case& next : calls.subspan(1)) {
    const Spec& spec = *next.subject.spec;
    const CallCase& call = next.calls.front();
    if (b.graph.steps.size() >= wanted) break;
    if (call.inputs.empty() || !call.inputs[0] || TensorType(*call.inputs[0]) != x ||
        !spec.inputs[0].takes_any_value())
      continue;
    x = b.attempt([&] { return apply_call(b, spec, call, x); }).value_or(x);
  }
  b.most_elements = element_count(x.shape);
  return b.graph.steps.size() > 1 ? x : followed(b, x, b.between(1, 2));
}

}  // namespace opconform::patterns
