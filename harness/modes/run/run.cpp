#include "harness/modes/run/run.hpp"

#include <algorithm>

#include "harness/device/interruption.hpp"
#include "harness/modes/explain/diagnosis.hpp"
#include "harness/modes/run/budget.hpp"
#include "harness/modes/run/dead_devices.hpp"
#include "harness/modes/run/same_cases.hpp"
#include "harness/modes/run/schedule.hpp"
#include "harness/pipeline/blank_report.hpp"
#include "harness/pipeline/replay_command.hpp"
#include "text/digest.hpp"

namespace opconform {
namespace {

bool is_lacking(const DeviceReport& device) { return device.requested && !device.available; }

class SuiteRun {
 public:
  SuiteRun(const RunContext& context, const Plan& plan, const RunSettings& settings,
           OutputFolder& folder)
      : context_(context), plan_(plan), settings_(settings), folder_(folder) {}

  /// Runs the cases, and returns a report whose findings are not diagnosed yet.
  Report run_cases() {
    give_up_dead_devices(context_, plan_);
    work_ = work_of(context_, plan_);
    if (repeats_a_run()) wanted_ = cases_to_repeat(plan_.selection().same_cases, plan_, work_);
    Report blank = report_before_cases();
    try {
      throw_if_interrupted();
      divide_work(blank);
    } catch (const Interrupted&) {
      folder_.start_journal();
      blank.run.complete = false;
      return blank;
    }

    const double start_up = has_budget() ? settings_.since_start.seconds() : 0;
    RunState state(context_, std::move(blank), folder_, settings_.resume);
    state.add_seconds(start_up);
    bool complete = false;
    try {
      run_work(state);
      complete = true;
    } catch (const Stopped&) {
      std::fputs("--fail-fast: stopping at the first finding\n", stderr);
    } catch (const Interrupted&) {
      // The report says so.
    }
    Report report = state.close();
    report.run.complete = complete;
    return report;
  }

  [[nodiscard]] double seconds_for_diagnosis() const {
    return clock_ ? clock_->seconds_for_diagnosis() : settings_.diagnosis_seconds;
  }

 private:
  [[nodiscard]] bool has_budget() const { return plan_.selection().budget_seconds != 0; }
  [[nodiscard]] bool repeats_a_run() const { return !plan_.selection().same_cases.empty(); }

  [[nodiscard]] Report report_before_cases() const {
    Report blank = blank_report(context_, plan_);
    blank.has_whole_journal = settings_.whole_journal;
    if (settings_.shard) blank.run.shards = {settings_.shard->count, {settings_.shard->index}};
    if (has_budget() || repeats_a_run())
      blank.budget.replays = {same_cases_command(context_, blank.run, folder_.path())};
    if (!repeats_a_run()) return blank;
    // The report may be replaced, so a resumed run or a shard must go by what it held.
    BudgetReport wanted;
    write_record(wanted_, wanted);
    std::string sum;
    for (const CellCases& cell : wanted.cells) {
      for (const auto& [tier, cases] : cell.ran) sum = digest(sum.append(cases));
    }
    blank.run.selection["same-cases"] = {digest(sum)};
    return blank;
  }

  void divide_work(Report& blank) {
    // With every device at hand and still nothing to run, no merge is needed to say so.
    if (work_.empty() && std::ranges::none_of(blank.devices, is_lacking)) blank.run.shards.reset();
    division_ = {{work_.size(), Share{}}};
    if (!blank.run.shards) return;
    if (blank.budget.is_given()) {
      for (const Work& subject : work_)
        division_.digest = digest(division_.digest + subject.name());
    } else {
      division_ = divide(estimate_costs(work_, plan_, settings_.jobs), *settings_.shard);
    }
    blank.run.shards->plan = division_.digest;
  }

  void run_work(RunState& state) {
    BatchRunner runner{context_.conditions().seed, plan_.takes_whole_cells(),
                       settings_.whole_journal};
    if (settings_.fail_fast) runner.must_stop = [&state] { return state.has_new_failures(); };
    size_t cells = 0;
    for (Work& subject : work_) {
      for (ClaimedCell& cell : subject.cells) cell.canaries = &runner.canaries;
      cells += subject.cells.size();
    }
    if (repeats_a_run()) {
      run_same_cases(breadth_first(work_, settings_.shard), wanted_, context_, plan_, runner,
                     settings_.jobs, state);
    } else if (has_budget()) {
      clock_.emplace(plan_.selection().budget_seconds, state.seconds(), cells,
                     settings_.diagnosis_seconds);
      spend_budget(breadth_first(work_, settings_.shard), context_, plan_, *clock_, runner,
                   settings_.jobs, state);
    } else {
      run_chunks(work_, division_, plan_, runner, settings_.jobs, state);
    }
  }

  const RunContext& context_;
  const Plan& plan_;
  const RunSettings& settings_;
  OutputFolder& folder_;
  std::vector<Work> work_;
  Division division_;
  /// With --same-cases.
  BudgetRecord wanted_;
  std::optional<BudgetClock> clock_;
};

}  // namespace

Report run_suite(const RunContext& context, const Plan& plan, const RunSettings& settings,
                 OutputFolder& folder) {
  SuiteRun run(context, plan, settings, folder);
  Report report = run.run_cases();
  const Stopwatch diagnosis;
  diagnose(context, report.findings, run.seconds_for_diagnosis());
  report.run.seconds += diagnosis.seconds();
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
