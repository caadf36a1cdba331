#include <fmt/format.h>

#include "harness/cli/commands.hpp"
#include "harness/power/power.hpp"

namespace opconform {

ExitCode power_command(const Arguments& arguments) {
  Conditions conditions = arguments.conditions;
  conditions.devices = {"faulty"};
  const Bench bench(arguments.installation, conditions);
  const Plan plan(bench.catalogue(), arguments.selection);
  if (plan.subjects().empty()) throw InputError("no cell has that op, dtype and direction");
  const PowerSettings settings{!arguments.no_named, arguments.generic_faults, arguments.fault_seed,
                               arguments.sound_seeds};
  const PowerReport report = measure_power(bench, plan, settings, arguments.jobs);
  fmt::print("{}", arguments.json ? to_json(report) : to_text(report));
  if (report.named.empty() && report.generic.empty() && report.sound_cases == 0) {
    fmt::print(stderr, "nothing was measured\n");
    return kNoVerdict;
  }
  return report.shortfalls().empty() ? kConforms : kFailed;
}

}  // namespace opconform
