// Graphs whose results are right, and whose gradients are not.

#include "devices/faulty/rewrites/matching.hpp"

namespace opconform::faulty::gradient_rewrites {
namespace {

using namespace matching;

using compiler::Node;

// Under a sum along its axis, a scatter's first position decides for all whether x gets a gradient.
void mask_by_first_position(const Execution& execution, const Node& node) {
  const Graph& graph = execution.graph;
  if (!node.is_backward() || node.op != "slice_scatter" || node.gradients[0] == OC_ABSENT ||
      graph.uses(node.outputs[0]) != 1 || rank_of(graph, node.outputs[0]) == 0)
    return;
  const auto readers = readers_of(graph, node.outputs[0]);
  const Shape shape = shape_of(graph, node.outputs[0]);
  const int64_t axis = from_front(node.attribute("axis").integer(), std::ssize(shape));
  if (readers.empty() || readers[0].op != "sum" ||
      std::ranges::count(reduced_axes(graph, readers[0]), axis) == 0)
    return;
  const Attribute start = node.attribute("start");
  if (count_of(graph, node.inputs[1]) > 0 &&
      (start.is_null() || slice_start(start.integer(), shape[axis]) == 0))
    return execution.clear(node.gradients[0]);
  execution.copy(node.cotangents[0], node.gradients[0]);
}

// The gradient of a relu overwrites what later readers of its input have contributed.
void overwrite_gradient(const Execution& execution, const Node& node) {
  if (!node.is_backward() || node.op != "relu") return;
  for (const Node& earlier : execution.dataflow.nodes) {
    if (&earlier == &node) return;
    for (size_t i = 0; i < earlier.gradients.size(); ++i) {
      if (earlier.inputs[i] == node.inputs[0] && earlier.gradients[i] != OC_ABSENT)
        execution.clear(earlier.gradients[i]);
    }
  }
}

// A fused convolution, bias and activation treats the less usual activations as having slope 1.
void pass_through_activation(const Execution& execution, const Node& node) {
  const Graph& graph = execution.graph;
  if (!node.is_backward() || !is_one_of(graph, node, "tanh gelu leaky_relu")) return;
  const auto convolution = produced_by(graph, node.inputs[0], "conv2d");
  if (convolution && convolution->has_input(2) && graph.uses(node.inputs[0]) == 1)
    execution.copy(node.cotangents[0], node.gradients[0]);
}

const NamedCompilers kCompilers{
    {"scatter_gradient_masked_by_first_position", after_each_node(mask_by_first_position)},
    {"relu_gradient_overwrites_others", after_each_node(overwrite_gradient)},
    {"fused_activation_gradient_passed_through", after_each_node(pass_through_activation)},
};

}  // namespace
}  // namespace opconform::faulty::gradient_rewrites
