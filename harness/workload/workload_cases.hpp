#pragma once

#include "harness/generate/generation.hpp"
#include "harness/workload/workload.hpp"

namespace opconform {

/// The cases that judge the workloads' calls, each once. The smoke tier has only those with
/// ordinary, tight and recorded values.
std::vector<Case> cases_of_workloads(const std::vector<Workload>& workloads, Tier tier);

}  // namespace opconform
