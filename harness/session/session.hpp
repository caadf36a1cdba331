#pragma once

#include "harness/judge/bench.hpp"
#include "harness/session/output_folder.hpp"
#include "harness/session/plan.hpp"

namespace opconform {

struct SessionSettings {
  /// How many chunks run at once.
  size_t jobs = 1;
  std::optional<Shard> shard;
  bool resume = false;
};

/// Runs the plan on every available device, and diagnoses the findings. An interrupted run still
/// gives a report, marked incomplete.
Report run_session(const Bench& bench, const Plan& plan, const SessionSettings& settings,
                   OutputFolder& folder);

}  // namespace opconform
