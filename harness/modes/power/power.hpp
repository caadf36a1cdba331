#pragma once

#include "harness/pipeline/plan.hpp"
#include "harness/pipeline/run_context.hpp"
#include "reports/power.hpp"

namespace opconform {

struct PowerSettings {
  bool no_named = false;
  size_t generic_faults = 1000;
  /// Of the generic faults and the triggers.
  uint64_t fault_seed = 0;
  /// How many triggers to look for among the cases of each cell that models use.
  size_t triggers = 500;
  /// Sound variants are correct kernels that the suite must not fail. They run on this many seeds,
  /// starting with the run's.
  size_t sound_seeds = 1;
};

/// Measures the plan's cells against the faults and sound variants of the run's only device.
PowerReport measure_power(const RunContext& context, const Plan& plan,
                          const PowerSettings& settings, size_t jobs);

}  // namespace opconform
