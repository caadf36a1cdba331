#pragma once

#include "harness/modes/power/faulty_runs.hpp"
#include "harness/modes/power/triggers.hpp"

namespace opconform {

/// The share of the standard tier's calls after which --budget has caught the fault, in whichever
/// of these cells does so first. Empty if that takes more than the last of kSharesOfCalls.
std::optional<double> share_of_calls_to_catch(Device& faulty, const std::vector<Subject>& cells,
                                              const std::optional<Trigger>& trigger, uint64_t seed);

}  // namespace opconform
