#pragma once

#include "harness/modes/run/run_state.hpp"
#include "harness/modes/run/sharding.hpp"

namespace opconform {

/// Runs the chunks of this shard that `state` has not recorded yet, `jobs` at a time. Throws
/// Interrupted.
void run_chunks(std::vector<Work>& work, const Division& division, const Plan& plan, uint64_t seed,
                size_t jobs, RunState& state);

}  // namespace opconform
