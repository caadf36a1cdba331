#pragma once

#include "harness/case/graph_calls.hpp"

namespace opconform {

/// A valid graph, with what follows from it.
struct CheckedGraph : Graph {
  /// The graph as one op.
  Spec spec;
  /// One for each of the graph's sizes, or one for all runs.
  std::vector<GraphCalls> by_size;

  [[nodiscard]] const GraphCalls& in_run(size_t run) const { return by_size[run % by_size.size()]; }
  /// Bit i is set if extent i of the value differs between runs.
  [[nodiscard]] uint32_t dynamic_axes(ValueIndex value) const;
};

/// The case that runs a graph, with a call for each run. An input that can have no gradient is no
/// longer wanted. Throws InvalidCall.
Case graph_case(Graph graph);

/// The graph that has a case's one call as its only step. Throws InvalidCall.
Case graph_of_one_step(const Spec& all_graphs, const Case& step);

}  // namespace opconform
