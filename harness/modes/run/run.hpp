#pragma once

#include "harness/files/output_folder.hpp"
#include "harness/pipeline/plan.hpp"
#include "harness/pipeline/run_context.hpp"

namespace opconform {

struct RunSettings {
  /// How many chunks run at once.
  size_t jobs = 1;
  std::optional<Shard> shard;
  bool resume = false;
  double diagnosis_seconds = 30;
};

/// Runs the plan on every available device, and diagnoses the findings. An interrupted run still
/// gives a report, marked incomplete.
Report run_suite(const RunContext& context, const Plan& plan, const RunSettings& settings,
                 OutputFolder& folder);

}  // namespace opconform
