#pragma once

#include "harness/modes/draft/observations.hpp"
#include "harness/pipeline/plan.hpp"
#include "harness/pipeline/run_context.hpp"

namespace opconform {

/// Runs the observed ops again with other seeds and in another tier, so that a draft describes the
/// bug and not one run of it. Borrows the context and the plan.
struct Probing {
  const RunContext& context;
  const Plan& plan;
  size_t jobs;

  /// Adds further rounds to `observations`. Returns false if it was interrupted or ran out of time,
  /// which is a few times as long as the run of `report` took.
  bool extend(Observations& observations, const Report& report) const;
};

}  // namespace opconform
