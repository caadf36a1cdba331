#pragma once

#include "harness/case/graph_case.hpp"

namespace opconform {

/// The words of a graph's id that are no names of values.
inline constexpr std::string_view kDynamicExtent = "N";
inline constexpr std::string_view kOutputsKey = "outputs";
inline constexpr std::string_view kConstantTrait = "const";
inline constexpr std::string_view kAbsentInput = "-";

/// As in "graph/float32/forward/x1=2x3/c1=3x4:const/t1=matmul:x1,c1/t2=softmax:t1:axis=0".
std::string graph_id(const Graph& graph);

/// A line for each input and step, and one for the outputs. The report page draws from these:
///
///   x1: float32 [2, 3]
///   t1: float32 [2, 3] = softmax(x1, axis=0)
///   return t1
std::vector<std::string> graph_lines(const CheckedGraph& graph);

}  // namespace opconform
