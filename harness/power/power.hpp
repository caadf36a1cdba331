#pragma once

#include "harness/judge/bench.hpp"
#include "harness/session/plan.hpp"
#include "reports/power.hpp"

namespace opconform {

struct PowerSettings {
  bool named = true;
  size_t generic_faults = 1000;
  uint64_t fault_seed = 0;
  /// The sound variants run on this many seeds, from the bench's on.
  size_t sound_seeds = 1;
};

/// Measures the plan's cells against the faults and sound variants of the bench's only device.
PowerReport measure_power(const Bench& bench, const Plan& plan, const PowerSettings& settings,
                          size_t jobs);

}  // namespace opconform
