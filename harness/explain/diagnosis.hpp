#pragma once

#include "harness/judge/bench.hpp"

namespace opconform {

/// Gives every finding its replay command, and reruns the failures, worst first, for as long as a
/// time budget lasts.
void diagnose(const Bench& bench, std::vector<Finding>& findings);

}  // namespace opconform
