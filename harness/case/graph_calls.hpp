#pragma once

#include "harness/case/graph.hpp"

namespace opconform {

/// An index into GraphCalls::values, or kAbsent.
using ValueIndex = int32_t;
inline constexpr ValueIndex kAbsent = -1;

struct GraphValue : TensorType {
  std::string name;
  /// It depends on an input whose gradient is wanted.
  bool carries_gradient = false;
  /// It is the cotangent of a result that nothing reads.
  bool is_zero = false;
};

/// One call of an op, and the values that it reads and writes.
struct StepCall {
  Case test;
  std::vector<ValueIndex> inputs;
  /// For a backward call: the step's outputs, and their cotangents.
  std::vector<ValueIndex> outputs;
  std::vector<ValueIndex> cotangents;
  std::vector<ValueIndex> results;
  /// It is no step, but adds up two gradients of one value.
  bool adds_gradients = false;
};

/// A graph at one of its sizes, as the calls that run it op by op.
struct GraphCalls {
  /// The inputs, the results of the steps, and then what a backward pass adds.
  std::vector<GraphValue> values;
  /// A forward call for each step. Then, for a gradient, the backward calls and their sums.
  std::vector<StepCall> calls;
  std::vector<ValueIndex> outputs;
  /// The upstream gradient of each output.
  std::vector<ValueIndex> cotangents;
  /// The outputs, or the gradient of each input.
  std::vector<ValueIndex> results;

  /// `size` is the dynamic extent. Throws InvalidCall, which names the step.
  GraphCalls(const Graph& graph, int64_t size);

 private:
  [[nodiscard]] ValueIndex index_of(const std::string& name) const;
  ValueIndex define(TensorType type, std::string name = "");
  void add_forward_call(const Graph& graph, const GraphStep& step);
  void add_backward_calls(const Graph& graph);
  ValueIndex total(const Spec& add, const std::vector<ValueIndex>& terms);
};

}  // namespace opconform
