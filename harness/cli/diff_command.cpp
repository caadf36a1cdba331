#include <fmt/format.h>

#include "harness/cli/commands.hpp"
#include "harness/secrets/redaction.hpp"
#include "reports/diff.hpp"
#include "reports/reader.hpp"

namespace opconform {
namespace {

struct DiffArguments {
  std::vector<std::filesystem::path> paths;
  bool json = false;

  void declare(OptionSet& options) {
    options.paths("REPORT", "The older report.json, then the newer", paths, 2);
    options.flag("--json", "As JSON, with every change", json);
  }
};

ExitCode print_diff(const DiffArguments& arguments, const Installation&) {
  Report before = read_report(report_file(arguments.paths[0]));
  Report after = read_report(report_file(arguments.paths[1]));
  note_secrets_of(before);
  note_secrets_of(after);
  const Diff diff = diff_reports(redacted(std::move(before)), redacted(std::move(after)));
  fmt::print("{}", arguments.json ? to_json(diff) : to_text(diff));
  return diff.code();
}

}  // namespace

Command diff_command() {
  return make_command("diff", "List the regressions and fixes between two reports", print_diff);
}

}  // namespace opconform
