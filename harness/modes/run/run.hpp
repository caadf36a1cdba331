#pragma once

#include "harness/files/output_folder.hpp"
#include "harness/modes/run/stopwatch.hpp"
#include "harness/pipeline/plan.hpp"
#include "harness/pipeline/run_context.hpp"

namespace opconform {

struct RunSettings {
  /// How many chunks run at once.
  size_t jobs = 1;
  std::optional<Shard> shard;
  bool resume = false;
  double diagnosis_seconds = 30;
  bool fail_fast = false;
  /// Cases that simply pass get a line in the journal too.
  bool whole_journal = false;
  /// A budget counts from here.
  Stopwatch since_start;
};

/// Runs the plan on every available device, and diagnoses the findings. A run that is interrupted,
/// or that --fail-fast stops, still gives a report, marked incomplete.
Report run_suite(const RunContext& context, const Plan& plan, const RunSettings& settings,
                 OutputFolder& folder);

}  // namespace opconform
