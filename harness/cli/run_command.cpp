#include <fmt/format.h>

#include "harness/cli/commands.hpp"
#include "harness/run/interruption.hpp"
#include "harness/session/session.hpp"
#include "reports/formats.hpp"

namespace opconform {

ExitCode run_command(const Arguments& arguments) {
  const Bench bench(arguments.installation, arguments.conditions);
  const Plan plan(bench.catalogue(), arguments.selection);
  Journal journal(arguments.out);
  catch_interruptions();
  const Report report = run_session(bench, plan, arguments.jobs, journal);
  fmt::print("{}", to_text(report));
  write_reports(report, arguments.out);
  fmt::print("Report: {}\n", (arguments.out / "report.html").string());
  return conclude(report).code;
}

}  // namespace opconform
