#include "harness/modes/run/run.hpp"

#include <algorithm>

#include "harness/device/interruption.hpp"
#include "harness/modes/explain/diagnosis.hpp"
#include "harness/modes/run/dead_devices.hpp"
#include "harness/modes/run/schedule.hpp"
#include "harness/pipeline/blank_report.hpp"

namespace opconform {
namespace {

bool is_lacking(const DeviceReport& device) { return device.requested && !device.available; }

/// Runs all cases, and returns a report whose findings are not diagnosed yet.
Report run_cases(const RunContext& context, const Plan& plan, const RunSettings& settings,
                 OutputFolder& folder) {
  give_up_dead_devices(context, plan);
  Report blank = blank_report(context, plan);
  std::vector<Work> work = work_of(context, plan);
  Division division{{work.size(), Share{}}};
  if (settings.shard) blank.run.shards = {settings.shard->count, {settings.shard->index}};
  try {
    throw_if_interrupted();
    // With every device at hand and still nothing to run, no merge is needed to say so.
    if (work.empty() && std::ranges::none_of(blank.devices, is_lacking)) blank.run.shards.reset();
    if (blank.run.shards) {
      division = divide(estimate_costs(work, plan, settings.jobs), *settings.shard);
      blank.run.shards->plan = division.digest;
    }
  } catch (const Interrupted&) {
    folder.start_journal();
    blank.run.complete = false;
    return blank;
  }

  RunState state(context, std::move(blank), folder, settings.resume);
  bool complete = true;
  try {
    run_chunks(work, division, plan, context.conditions().seed, settings.jobs, state);
  } catch (const Interrupted&) {
    complete = false;
  }
  Report report = state.close();
  report.run.complete = complete;
  return report;
}

}  // namespace

Report run_suite(const RunContext& context, const Plan& plan, const RunSettings& settings,
                 OutputFolder& folder) {
  Report report = run_cases(context, plan, settings, folder);
  const auto start = std::chrono::steady_clock::now();
  diagnose(context, report.findings, settings.diagnosis_seconds);
  report.run.seconds +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  for (size_t i = 0; i < report.devices.size(); ++i) {
    context.devices()[i]->workers().retire();
    const DeviceReport now = context.devices()[i]->report();
    report.devices[i].lost = now.lost;
    report.devices[i].reason = now.reason;
  }
  for (KnownFailureReport& known : report.known_failures) {
    if (known.cases > 0) known.status = "matched";
  }
  return report;
}

}  // namespace opconform
