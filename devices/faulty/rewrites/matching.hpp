// What the wrong rewrites share: tests on values, and short ways to add steps.
#pragma once

#include <functional>

#include "devices/compiler/interpreter.hpp"
#include "devices/faulty/compilers/compilers.hpp"
#include "devices/faulty/engine.hpp"
#include "devices/kernels/catalogue.hpp"

namespace opconform::faulty::matching {

inline bool is_float(oc_dtype dtype) { return kernels::kFloats.contains(dtype); }
inline Shape shape_of(const Graph& graph, int value) { return graph.values[value].shape; }
inline int64_t rank_of(const Graph& graph, int value) {
  return std::ssize(graph.values[value].shape);
}
inline int64_t count_of(const Graph& graph, int value) {
  return kernels::element_count(graph.values[value].shape);
}
inline bool is_constant(const Graph& graph, int value) {
  return graph.values[value].constant.has_value();
}
inline bool is_input(const Graph& graph, int value) {
  return value >= 0 && value < static_cast<int>(graph.input_count);
}
inline bool is_one_of(const Graph& graph, const GraphStep& step, std::string_view ops) {
  return produced_by(graph, step.outputs[0], ops).has_value();
}
inline int64_t from_front(int64_t index, int64_t count) {
  return index < 0 ? index + count : index;
}
// Where a slice with a positive step begins.
inline int64_t slice_start(int64_t start, int64_t extent) {
  return std::clamp<int64_t>(from_front(start, extent), 0, extent);
}

inline std::vector<GraphStep> readers_of(const Graph& graph, int value) {
  std::vector<GraphStep> readers;
  for (const GraphStep& step : graph.steps) {
    if (std::ranges::count(step.inputs, value) != 0) readers.push_back(step);
  }
  return readers;
}

// The axes that a reduction removes, counted from the front and in order.
inline Shape reduced_axes(const Graph& graph, const GraphStep& step) {
  const int64_t rank = rank_of(graph, step.inputs[0]);
  const Attribute given = step.attribute("axes");
  const Shape named_axes = given.is_null() ? Shape() : given.integers();
  Shape axes;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const auto names_it = [&](int64_t named) { return from_front(named, rank) == axis; };
    if (given.is_null() || std::ranges::any_of(named_axes, names_it)) axes.push_back(axis);
  }
  return axes;
}

// Whether a step is a transpose of the last two axes alone.
inline bool swaps_matrices(const GraphStep& step) {
  Shape order = step.attribute("perm").integers();
  const int64_t rank = std::ssize(order);
  if (rank < 2) return false;
  std::swap(order[rank - 2], order[rank - 1]);
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (from_front(order[axis], rank) != axis) return false;
  }
  return true;
}

// Adds a step whose result has the type of `like`.
inline int add_like(Graph& graph, int like, const GraphStep& step) {
  const int result = add_step(graph, shape_of(graph, like), step);
  graph.values[result].dtype = graph.values[like].dtype;
  return result;
}

// Puts a changed copy of a step in its place.
inline void replace_step(Graph& graph, const GraphStep& changed) {
  replace_value(graph, changed.outputs[0], add_like(graph, changed.outputs[0], changed));
}

// The result has the type of the first input.
inline int elementwise(Graph& graph, const char* op, const std::vector<int>& inputs) {
  return add_like(graph, inputs[0], {op, graph.values[inputs[0]].dtype, inputs, {}});
}

// `op` is reshape or broadcast_to.
inline int shaped(Graph& graph, const char* op, int value, const Shape& shape) {
  return add_step(
      graph, shape,
      {op, graph.values[value].dtype, {value}, {}, {integers_attribute("shape", shape)}});
}

inline int filled_like(Graph& graph, int like, double number) {
  const int element = add_number(graph, graph.values[like].dtype, number);
  return shaped(graph, "broadcast_to", element, shape_of(graph, like));
}

inline int sliced(Graph& graph, int value, int64_t axis, int64_t first, int64_t count) {
  Shape shape = shape_of(graph, value);
  shape[axis] = count;
  return add_step(
      graph, shape,
      {"slice",
       graph.values[value].dtype,
       {value},
       {},
       {integers_attribute("starts", {first}), integers_attribute("ends", {first + count}),
        integers_attribute("axes", {axis}), integers_attribute("steps", {1})}});
}

inline int zero_padded(Graph& graph, int value, const Shape& before, const Shape& after) {
  Shape shape = shape_of(graph, value);
  for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] += before[axis] + after[axis];
  return add_step(graph, shape,
                  {"pad",
                   graph.values[value].dtype,
                   {value},
                   {},
                   {integers_attribute("before", before), integers_attribute("after", after),
                    text_attribute("mode", "constant"), real_attribute("value", 0)}});
}

// An execution in progress.
struct Execution {
  const Graph& graph;
  const compiler::Dataflow& dataflow;
  compiler::Interpreter& interpreter;
  const Call& call;

  Numbers numbers(int value) const { return Numbers(Tensor(*interpreter.tensor_of(value))); }
  void copy(int from, int to) const {
    const Numbers source = numbers(from);
    numbers(to).update([&](int64_t position, Number) { return source[position]; });
  }
  void clear(int value) const {
    numbers(value).update([](int64_t, Number) { return 0; });
  }
  void compute(const compiler::Node& node) const {
    interpreter.run(node, [](const Call& step) { run(step); });
  }
};

// Has to compute the node, and may do more.
using NodeRunner = std::function<void(const Execution&, const compiler::Node&)>;

inline void execute(const Graph& graph, const Call& with_data, const NodeRunner& runner) {
  const compiler::Dataflow dataflow(graph, with_data);
  compiler::Interpreter interpreter(dataflow, with_data);
  for (const compiler::Node& node : dataflow.nodes)
    runner({graph, dataflow, interpreter, with_data}, node);
  interpreter.finish();
}

// The compiler that calls `tamper` after each node.
inline Compiler after_each_node(void (*tamper)(const Execution&, const compiler::Node&)) {
  return [tamper](const Call& call) -> Kernel {
    Graph(call).declare_results(call);
    return [tamper](const Call& with_data) {
      execute(Graph(with_data), with_data,
              [&](const Execution& execution, const compiler::Node& node) {
                execution.compute(node);
                tamper(execution, node);
              });
    };
  };
}

}  // namespace opconform::faulty::matching
