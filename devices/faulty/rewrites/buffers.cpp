// Buffers that are shared when they must not be, or kept from one execution to the next.

#include <memory>

#include "devices/faulty/rewrites/matching.hpp"

namespace opconform::faulty::buffer_rewrites {
namespace {

using namespace matching;

using compiler::Node;

// What a forward add puts onto a result of the op that has no other reader, if the shapes are
// equal.
std::optional<int> summand_after(const Execution& execution, const Node& node, const char* op,
                                 bool (*qualifies)(const Graph&, const GraphStep&)) {
  const Graph& graph = execution.graph;
  if (node.op != "add" || execution.call.is_backward() || !is_float(node.dtype) ||
      shape_of(graph, node.inputs[0]) != shape_of(graph, node.inputs[1]))
    return std::nullopt;
  for (const int side : {0, 1}) {
    const auto step = produced_by(graph, node.inputs[side], op);
    if (step && graph.uses(node.inputs[side]) == 1 && qualifies(graph, *step))
      return node.inputs[1 - side];
  }
  return std::nullopt;
}

bool has_bias(const Graph& /*graph*/, const GraphStep& step) { return step.has_input(2); }
bool has_constant_weights(const Graph& graph, const GraphStep& step) {
  return is_constant(graph, step.inputs[1]);
}

// A convolution with a bias accumulates into its residual, which later readers still need.
void accumulate_into_residual(const Execution& execution, const Node& node) {
  const auto residual = summand_after(execution, node, "conv2d", has_bias);
  if (residual && !is_input(execution.graph, *residual)) execution.copy(node.outputs[0], *residual);
}

// A dense layer accumulates into a residual that is the caller's own input.
void accumulate_into_input(const Execution& execution, const Node& node) {
  const auto residual = summand_after(execution, node, "matmul", has_constant_weights);
  if (residual && is_input(execution.graph, *residual) && !is_constant(execution.graph, *residual))
    execution.copy(node.outputs[0], *residual);
}

// A slice is scattered further along its own tensor in place, and reads what it has just written.
void scatter_in_place(Graph& graph, const GraphStep& step) {
  const auto source =
      step.op == "slice_scatter" ? produced_by(graph, step.inputs[1], "slice") : std::nullopt;
  const int x = source ? step.inputs[0] : OC_ABSENT;
  if (!source || source->inputs[0] != x || rank_of(graph, x) == 0 ||
      step.attribute("start").is_null() || step.attribute("step").integer() != 1 ||
      source->attribute("steps").integers() != Shape{1})
    return;
  const int64_t rank = rank_of(graph, x);
  const int64_t axis = from_front(step.attribute("axis").integer(), rank);
  if (from_front(source->attribute("axes").integers()[0], rank) != axis) return;
  Shape shape = shape_of(graph, x);
  const int64_t from = slice_start(source->attribute("starts").integers()[0], shape[axis]);
  const int64_t shift = slice_start(step.attribute("start").integer(), shape[axis]) - from;
  const int64_t length = shape_of(graph, step.inputs[1])[axis];
  if (shift <= 0 || shift >= length) return;
  Shape repeats(rank, 1);
  repeats[axis] = length / shift + 1;
  shape[axis] = repeats[axis] * shift;
  const int period = sliced(graph, x, axis, from, shift);
  const int smeared = add_step(
      graph, shape, {"tile", step.dtype, {period}, {}, {integers_attribute("repeats", repeats)}});
  GraphStep in_place = step;
  in_place.inputs[1] = sliced(graph, smeared, axis, 0, length);
  replace_step(graph, in_place);
}

// No step writes an output that is an input, so it stays zero.
Kernel skip_passed_through(const Call& call) {
  Graph(call).declare_results(call);
  return [](const Call& with_data) {
    Graph graph(with_data);
    for (int& output : graph.outputs) {
      if (is_input(graph, output) && !with_data.is_backward())
        output = filled_like(graph, output, 0);
    }
    interpret(graph, with_data);
  };
}

// The packed weights of a product are found by their address, and never packed again.
Kernel cache_packed_weights(const Call& call) {
  Graph(call).declare_results(call);
  using Key = std::tuple<int, const void*, Shape>;
  const auto cache = std::make_shared<std::map<Key, std::vector<Number>>>();
  return [cache](const Call& with_data) {
    execute(Graph(with_data), with_data, [&](const Execution& execution, const Node& node) {
      const Graph& graph = execution.graph;
      if (node.op != "matmul" || with_data.is_backward() ||
          (node.dtype != OC_FLOAT32 && node.dtype != OC_FLOAT64) ||
          !is_input(graph, node.inputs[1]) || rank_of(graph, node.inputs[1]) != 2)
        return execution.compute(node);
      const int weights = node.inputs[1];
      const oc_tensor*& tensor = execution.interpreter.tensor_of(weights);
      const oc_tensor* given = tensor;
      const Numbers numbers = execution.numbers(weights);
      std::vector<Number>& packed =
          (*cache)[{weights, Tensor(*given).data(), shape_of(graph, weights)}];
      while (std::ssize(packed) < numbers.size()) packed.push_back(numbers[std::ssize(packed)]);
      tensor = execution.interpreter.allocate(node.dtype, shape_of(graph, weights));
      execution.numbers(weights).update([&](int64_t position, Number) { return packed[position]; });
      execution.compute(node);
      tensor = given;
    });
  };
}

// A dense layer with a dynamic batch goes on giving as many rows as it did the first time.
Kernel freeze_batch(const Call& call) {
  Graph(call).declare_results(call);
  const auto first_rows = std::make_shared<std::map<int, int64_t>>();
  return [first_rows](const Call& with_data) {
    Graph graph(with_data);
    for (GraphStep step : std::vector(graph.steps)) {
      if (step.op != "matmul" || with_data.is_backward() || step.attribute("transpose_x").flag() ||
          !has_constant_weights(graph, step) || rank_of(graph, step.inputs[0]) != 2 ||
          rank_of(graph, step.inputs[1]) != 2 || graph.values[step.inputs[0]].dynamic_axes != 1)
        continue;
      Shape shape = shape_of(graph, step.outputs[0]);
      const int64_t rows = first_rows->emplace(step.outputs[0], shape[0]).first->second;
      if (rows == shape[0]) continue;
      const int padded = zero_padded(graph, step.inputs[0], {0, 0}, {rows, 0});
      step.inputs[0] = sliced(graph, padded, 0, 0, rows);
      shape[0] = rows;
      replace_value(graph, step.outputs[0], add_step(graph, shape, step));
    }
    tidy_up(graph);
    interpret(graph, with_data);
  };
}

const NamedCompilers kCompilers{
    {"conv_accumulates_into_live_residual", after_each_node(accumulate_into_residual)},
    {"product_accumulates_into_input", after_each_node(accumulate_into_input)},
    {"overlapping_scatter_in_place", rewriting(scatter_in_place)},
    {"passed_through_input_not_copied", skip_passed_through},
    {"packed_weights_cached_by_address", cache_packed_weights},
    {"batch_frozen_at_first_execution", freeze_batch},
};

}  // namespace
}  // namespace opconform::faulty::buffer_rewrites
