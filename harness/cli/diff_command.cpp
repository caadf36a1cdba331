#include <fmt/format.h>

#include "harness/cli/commands.hpp"
#include "harness/input/redaction.hpp"
#include "harness/input/report_reader.hpp"
#include "reports/diff.hpp"

namespace opconform {

ExitCode diff_command(const Arguments& arguments) {
  Report before = read_report(report_file(arguments.paths[0]));
  Report after = read_report(report_file(arguments.paths[1]));
  note_secrets_of(before);
  note_secrets_of(after);
  const Diff diff = diff_reports(redacted(std::move(before)), redacted(std::move(after)));
  fmt::print("{}", arguments.json ? to_json(diff) : to_text(diff));
  return diff.code();
}

}  // namespace opconform
