#include <fmt/format.h>

#include "harness/cli/commands.hpp"
#include "harness/cli/shared_options.hpp"
#include "harness/modes/power/power.hpp"

namespace opconform {
namespace {

struct PowerArguments {
  Conditions conditions{.devices = {"faulty"}};
  Selection selection;
  PowerSettings settings;
  size_t jobs = core_count();
  bool json = false;

  void declare(OptionSet& options) {
    declare_specs(options, conditions.specs);
    declare_subjects(options, selection);
    declare_tier(options, "Whose cases must meet the triggers; deep is also tried on survivors",
                 selection);
    declare_seed(options, "--seed", "The seed of all data (0)", conditions.seed);
    options.count("--faults", "How many generic faults to draw (1000)", settings.generic_faults, 0,
                  1'000'000);
    options.count("--triggers", "How many triggers to draw per op, dtype and direction (500)",
                  settings.triggers, 0, 1'000'000);
    declare_seed(options, "--fault-seed", "The seed that both are drawn from (0)",
                 settings.fault_seed);
    declare_graph_count(options, selection);
    options.flag("--no-named", "Leave out the named faults", settings.no_named);
    options.count("--sound-seeds", "On how many seeds to run the sound variants (1)",
                  settings.sound_seeds, 0, 1'000'000);
    options.count("-j,--jobs", "How many faults to try at once (the core count)", jobs, 1, 4096);
    options.flag("--json", "As JSON, with every fault", json);
  }
};

ExitCode print_power(const PowerArguments& arguments, const Installation& installation) {
  const RunContext context(installation, arguments.conditions);
  const Plan plan(context.catalogue(), arguments.selection);
  if (plan.subjects().empty()) throw InputError("no cell has that op, dtype and direction");

  const PowerReport report = measure_power(context, plan, arguments.settings, arguments.jobs);
  fmt::print("{}", arguments.json ? to_json(report) : to_text(report));
  if (report.named.empty() && report.generic.empty() && report.triggers.empty() &&
      report.rewrites.empty() && report.sound_cases == 0 && report.sound_graphs == 0) {
    fmt::print(stderr, "nothing was measured\n");
    return kNoVerdict;
  }
  return report.shortfalls().empty() ? kConforms : kFailed;
}

}  // namespace

Command power_command() {
  return make_command("power", "Measure the suite against seeded faults and sound variants",
                      print_power);
}

}  // namespace opconform
