#include <fmt/format.h>

#include "harness/cli/commands.hpp"
#include "harness/input/report_reader.hpp"
#include "reports/diff.hpp"

namespace opconform {

ExitCode diff_command(const Arguments& arguments) {
  const Diff diff = diff_reports(read_report(report_file(arguments.paths[0])),
                                 read_report(report_file(arguments.paths[1])));
  fmt::print("{}", arguments.json ? to_json(diff) : to_text(diff));
  return diff.code();
}

}  // namespace opconform
