#include "harness/cli/commands.hpp"
#include "harness/cli/report_writer.hpp"
#include "harness/cli/shared_options.hpp"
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
    declare_judging(options, conditions);
    gates.declare(options);
    declare_shard(options, settings.shard);
    options.flag("--resume", "Go on with an unfinished run in --out, or else start afresh",
                 settings.resume);
    options.count("-j,--jobs", "How many chunks to run at once (the core count)", settings.jobs, 1,
                  4096);
    options.text("--reset-command", "COMMAND", "A shell command that may revive a lost device",
                 conditions.reset_command);
    options.folder("--out", "Where to write the reports (opconform-report)", out);
  }
};

ExitCode run_and_report(const RunArguments& arguments, const Installation& installation) {
  catch_interruptions();
  Conditions conditions = arguments.conditions;
  conditions.recorded_file = arguments.gates.recorded_file;
  conditions.workloads = arguments.selection.workloads;
  const RunContext context(installation, conditions);
  const Plan plan(context.catalogue(), arguments.selection);
  ReportWriter writer(arguments.gates, arguments.out, false, context.catalogue());
  const Probing probing{context, plan, arguments.settings.jobs};
  return writer.publish(run_suite(context, plan, arguments.settings, writer.folder()), &probing);
}

}  // namespace

Command run_command() {
  return make_command("run", "Run the suite, by default on every registered device",
                      run_and_report);
}

}  // namespace opconform
