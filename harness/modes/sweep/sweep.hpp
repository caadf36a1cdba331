#pragma once

#include "harness/pipeline/plan.hpp"
#include "harness/pipeline/run_context.hpp"
#include "reports/sweep.hpp"

namespace opconform {

struct SweepSettings {
  size_t jobs = 1;
  std::optional<Shard> shard;
  /// In place of each way to set the op's choices.
  std::function<Attributes(const Spec&)> attributes;
};

/// Sweeps each forward subject of the plan that can be, on each device that claims it, in its
/// first selected mode. An interrupted sweep still gives a report, marked incomplete.
SweepReport run_sweeps(const RunContext& context, const Plan& plan, const SweepSettings& settings);

}  // namespace opconform
