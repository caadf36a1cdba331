#pragma once

#include "harness/data/prepared.hpp"

namespace opconform {

/// The data of one run of a graph. An input with ordinary values gets those that the first op to
/// read it needs, such as indices that are in range.
Call make_graph_call(const Case& graph, size_t run, uint64_t seed);

/// The inputs and the results of the steps in one run, with each result rounded to its dtype. It
/// ends early at a step that has no defined result.
std::vector<Tensor> values_in_run(const PreparedCase& graph, size_t run);

/// Each call in one run of a graph as a case of its own op, with the data that it meets there.
std::vector<Case> steps_alone(const PreparedCase& graph, size_t run);

}  // namespace opconform
