#pragma once

#include "harness/pipeline/plan.hpp"
#include "harness/pipeline/run_context.hpp"
#include "reports/sweep.hpp"

namespace opconform {

struct SweepSettings {
  size_t jobs = 1;
  std::optional<Shard> shard;
  /// If set, gives the only attributes to sweep, in place of attributes_to_sweep.
  std::function<Attributes(const Spec&)> attributes;
};

/// Sweeps each forward subject of the plan for which can_sweep holds, on each device that claims
/// it, in its first selected mode. An interrupted sweep still gives a report, marked incomplete.
SweepReport run_sweeps(const RunContext& context, const Plan& plan, const SweepSettings& settings);

}  // namespace opconform
