#include "devices/cpu/fusion.hpp"

#include <set>
#include <span>

#include "devices/compiler/interpreter.hpp"
#include "devices/cpu/portable.hpp"
#include "devices/cpu/recipes/recipes.hpp"
#include "devices/cpu/signature.hpp"

namespace opconform::cpu {
namespace {

using compiler::Dataflow;
using compiler::Node;

// A convolution has this many. The operands of post-ops come after them.
constexpr size_t kInputsOfProducer = 3;

bool takes_post_ops(const Dataflow& dataflow, const Node& node) {
  if (node.is_backward() || !kOneDnnFloats.contains(node.dtype)) return false;
  const auto is_matrix = [&](int value) { return dataflow.values[value].shape.size() > 1; };
  return node.op == "conv1d" || node.op == "conv2d" ||
         (node.op == "matmul" && std::ranges::all_of(node.inputs, is_matrix));
}

// Whether a node can be applied to `value` before that is stored.
bool is_post_op(const Dataflow& dataflow, const Node& node, int value) {
  const OpRecipes* recipes = node.is_backward() ? nullptr : recipes_of(node.op, node.dtype);
  if (recipes == nullptr || !(recipes->eltwise || recipes->binary) ||
      dataflow.readers(value) != 1 ||
      dataflow.values[node.outputs[0]].shape != dataflow.values[value].shape)
    return false;
  const bool commutes = node.op == "add" || node.op == "mul";
  return node.inputs[0] == value || (commutes && node.inputs[1] == value);
}

// The node at `first`, and the post-ops that directly follow it.
std::span<const Node> fused_at(const Dataflow& dataflow, size_t first) {
  const std::vector<Node>& nodes = dataflow.nodes;
  size_t end = first + 1;
  while (takes_post_ops(dataflow, nodes[first]) && end < nodes.size() &&
         is_post_op(dataflow, nodes[end], nodes[end - 1].outputs[0]))
    ++end;
  return std::span(nodes).subspan(first, end - first);
}

// False if oneDNN has no primitive for these nodes together.
bool run_fused(PlanCache& plans, const Call& of_graph, std::span<const Node> nodes,
               compiler::Interpreter& interpreter) {
  Node fused = nodes.front();
  fused.inputs.resize(kInputsOfProducer, OC_ABSENT);
  std::vector<std::function<void(Planner&)>> appenders;
  std::string signature;
  std::set<dnnl::algorithm> algorithms;
  for (const Node& node : nodes.subspan(1)) {
    const StepCall alone(of_graph, node, {}, {});
    const OpRecipes& recipes = *recipes_of(node.op, node.dtype);
    signature += signature_of(alone.call());
    if (recipes.eltwise) {
      const api::Eltwise function = recipes.eltwise(alone.call());
      // oneDNN 2.6 gives a second post-op of one algorithm the parameters of the first.
      if (!algorithms.insert(function.algorithm).second) return false;
      appenders.emplace_back(
          [function](Planner& planner) { api::append(planner.epilogue.chain, function); });
    } else {
      appenders.emplace_back(
          [algorithm = *recipes.binary, input = fused.inputs.size()](Planner& planner) {
            const Value operand = planner.input(input).padded_to(planner.result().array.rank());
            planner.epilogue.append(
                algorithm,
                planner.read(operand, dense_layout(operand.array.dtype, operand.array.shape)));
          });
      fused.inputs.push_back(node.inputs[node.inputs[0] == fused.outputs[0] ? 1 : 0]);
    }
    fused.outputs = node.outputs;
  }
  const Recipe recipe = [&](Planner& planner) {
    for (const auto& append : appenders) append(planner);
    recipe_for(fused.op, OC_FORWARD, fused.dtype)(planner);
  };
  std::shared_ptr<Plan> plan;
  interpreter.run(fused, [&](const Call& call) {
    plan = plans.plan_for(kernels::op_named(fused.op), recipe, call, signature);
    if (plan != nullptr) plan->execute(call);
  });
  return plan != nullptr;
}

void execute_graph(PlanCache* plans, const RunOp& run_op, const Call& call) {
  // Plans are kept by shape, so any size of a dynamic extent is served.
  const Dataflow dataflow(Graph(call), call);
  compiler::Interpreter interpreter(dataflow, call);
  bool has_fused = false;
  for (size_t next = 0; next < dataflow.nodes.size(); ++next) {
    const std::span<const Node> nodes = fused_at(dataflow, next);
    if (plans != nullptr && nodes.size() > 1 && run_fused(*plans, call, nodes, interpreter)) {
      has_fused = true;
      next += nodes.size() - 1;
    } else {
      interpreter.run(nodes.front(), run_op);
    }
  }
  interpreter.finish();
  call.name_implementation(has_fused ? "onednn:post_ops" : "unfused");
}

}  // namespace

Compiler graph_compiler(std::shared_ptr<PlanCache> plans, RunOp run_op) {
  return [plans = std::move(plans), run_op = std::move(run_op)](const Call& call) -> Kernel {
    const Dataflow dataflow(Graph(call), call);
    compiler::Interpreter types(dataflow, call, false);
    for (const Node& node : dataflow.nodes)
      types.run(node, [](const Call& step) { infer_results(kernels::op_named(step.op()), step); });
    types.finish();
    return [=](const Call& with_data) { execute_graph(plans.get(), run_op, with_data); };
  };
}

}  // namespace opconform::cpu
