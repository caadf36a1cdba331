#include "harness/cli/publication.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/input/redaction.hpp"
#include "harness/judge/misspelt_devices.hpp"
#include "harness/judge/requirements.hpp"
#include "harness/spec/names.hpp"
#include "reports/formats.hpp"
#include "reports/gates.hpp"
#include "reports/plain_text.hpp"
#include "reports/wording.hpp"

namespace opconform {
namespace {

std::vector<Patterns> requirements_in(const Arguments& arguments, const Catalogue& catalogue) {
  std::vector<Patterns> requirements;
  for (const auto& file : arguments.requirement_files)
    read_requirements(file, catalogue, requirements);
  return requirements;
}

}  // namespace

Publication::Publication(const Arguments& arguments, const Catalogue& catalogue)
    : requirements_(requirements_in(arguments, catalogue)),
      folder_(arguments.out),
      is_merge_(!arguments.paths.empty()) {
  if (const auto& file = arguments.conditions.recorded_file; !file.empty())
    draft_.emplace(file, catalogue);
}

ExitCode Publication::publish(Report report, const Probing* probing) {
  for (const Patterns& requirement : requirements_) {
    warn_of_misspelt_devices("--require", requirement, names_of(report.devices));
    if (std::ranges::count(report.run.requirements, requirement) == 0)
      report.run.requirements.push_back(requirement);
  }
  apply_gates(report);
  // Not fmt::print, which throws: a closed terminal or pipe must not cost the files.
  std::fputs(to_text(report).c_str(), stdout);
  const ExitCode code = conclude(report).code;
  if (!is_merge_ && folder_.holds_unfinished_cases()) {
    fmt::print("Nothing ran, so {} keeps its interrupted run, and gets no report\n",
               single_line(folder_.path().string()));
    return code == kConforms ? kNoVerdict : code;
  }
  // The terminal alone gets the replay commands as they were typed.
  report = redacted(std::move(report));
  folder_.finish(report_files(report));
  if (!is_merge_ && report.run.complete) folder_.end_run();
  if (draft_) {
    std::fflush(stdout);
    fmt::print("{}", draft_->record(report, folder_.journal(), probing));
  }
  fmt::print("Report: {}\n", single_line((folder_.path() / "report.html").string()));
  return code;
}

ExitCode publish(const SweepReport& report, OutputFolder& folder) {
  std::fputs(to_text(report).c_str(), stdout);
  folder.finish(sweep_files(redacted(report)));
  fmt::print("Report: {}\n", single_line((folder.path() / "sweep.html").string()));
  return conclude(report).code;
}

}  // namespace opconform
