#include "harness/cli/commands.hpp"
#include "harness/cli/report_writer.hpp"
#include "harness/cli/shared_options.hpp"
#include "harness/cli/typed_values.hpp"
#include "harness/device/interruption.hpp"
#include "harness/modes/run/run.hpp"

namespace opconform {
namespace {

struct RunArguments {
  Conditions conditions;
  Selection selection;
  GateOptions gates;
  RunSettings settings{.jobs = core_count()};
  std::filesystem::path out = kDefaultOut;

  void declare(OptionSet& options) {
    declare_specs(options, conditions.specs);
    declare_devices(options, conditions);
    declare_selection(options, selection);
    declare_time_limit(options, "--budget", "Run the most valuable cases that fit in this time",
                       selection.budget_seconds);
    options.one("--same-cases", "REPORT", "Run the cases that a budget chose for this report",
                [this](const std::string& report) {
                  if (report.empty()) throw InputError("--same-cases: expected a report");
                  selection.same_cases = report;
                });
    options.flag("--fail-fast", "Stop at the first finding", settings.fail_fast);
    declare_judging(options, conditions);
    options.one("--diagnose", "TIME", "The time for shrinking and diagnosis; 0 skips it (30s)",
                [this](const std::string& text) {
                  settings.diagnosis_seconds = parse_duration(text).value_or(-1);
                  if (!(settings.diagnosis_seconds >= 0))
                    throw InputError(
                        "--diagnose: expected a number of seconds, or a time such as 5m, found \"" +
                        text + "\"");
                });
    gates.declare(options);
    declare_shard(options, settings.shard);
    options.flag("--resume", "Go on with an unfinished run in --out, or else start afresh",
                 settings.resume);
    options.count("-j,--jobs", "How many chunks to run at once (the core count)", settings.jobs, 1,
                  4096);
    options.text("--reset-command", "COMMAND", "A shell command that may revive a lost device",
                 conditions.reset_command);
    options.folder("--out", "Where to write the reports (opconform-report)", out);
    options.one("--journal", "brief|all",
                "Whether cases.jsonl also has the cases that simply pass (brief)",
                [this](const std::string& name) {
                  settings.whole_journal = parse_choice("journal", name, {"brief", "all"}) == 1;
                });
  }
};

void check_budget(const Selection& selection) {
  const bool has_budget = selection.budget_seconds != 0;
  const bool repeats = !selection.same_cases.empty();
  if (has_budget && repeats)
    throw InputError("--budget cannot go with --same-cases, which runs all that a budget chose");
  if ((has_budget || repeats) && !(selection.workloads.empty() && selection.case_ids.empty()))
    throw InputError(std::string(repeats ? "--same-cases" : "--budget") +
                     " cannot go with --workload or --case, whose calls must all be judged");
}

ExitCode run_and_report(const RunArguments& arguments, const Installation& installation) {
  catch_interruptions();
  Conditions conditions = arguments.conditions;
  conditions.recorded_file = arguments.gates.recorded_file;
  conditions.workloads = arguments.selection.workloads;
  const RunContext context(installation, conditions);
  check_budget(arguments.selection);
  RunSettings settings = arguments.settings;
  // Drafts set the cases that fail against those that pass.
  settings.whole_journal |= !conditions.recorded_file.empty();
  const Plan plan(context.catalogue(), arguments.selection);
  ReportWriter writer(arguments.gates, arguments.out, false, context.catalogue());
  const Probing probing{context, plan, arguments.settings.jobs};
  return writer.publish(run_suite(context, plan, settings, writer.folder()), &probing);
}

}  // namespace

Command run_command() {
  return make_command("run", "Run the suite, by default on every registered device",
                      run_and_report);
}

}  // namespace opconform
