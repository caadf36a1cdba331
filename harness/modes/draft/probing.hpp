#pragma once

#include "harness/modes/draft/observations.hpp"
#include "harness/pipeline/plan.hpp"
#include "harness/pipeline/run_context.hpp"

namespace opconform {

/// Runs the observed ops again with other seeds and in another tier, so that a draft describes the
/// bug and not one run of it. Borrows the bench and the plan.
struct Probing {
  const RunContext& context;
  const Plan& plan;
  size_t jobs;

  /// Stops when it has taken a few times as long as the run of `report`. False if it had to.
  bool extend(Observations& observations, const Report& report) const;
};

}  // namespace opconform
