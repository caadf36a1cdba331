#include "harness/cli/report_writer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/pipeline/misspelt_devices.hpp"
#include "harness/pipeline/requirements.hpp"
#include "harness/secrets/redaction.hpp"
#include "harness/spec/names.hpp"
#include "reports/formats.hpp"
#include "reports/gates.hpp"
#include "text/plain_text.hpp"
#include "text/wording.hpp"

namespace opconform {
namespace {

std::vector<Patterns> requirements_in(const GateOptions& gates, const Catalogue& catalogue) {
  std::vector<Patterns> requirements;
  for (const auto& file : gates.requirement_files) read_requirements(file, catalogue, requirements);
  return requirements;
}

}  // namespace

void GateOptions::declare(OptionSet& options) {
  options.each("--require", "FILE", "Cells that must be verified",
               [this](const std::string& file) { requirement_files.emplace_back(file); });
  options.one("--record-known", "FILE",
              "Draft known-failures entries for the failures, and add them to this file",
              [this](const std::string& file) { recorded_file = file; });
}

ReportWriter::ReportWriter(const GateOptions& gates, const std::filesystem::path& out,
                           bool is_merge, const Catalogue& catalogue)
    : requirements_(requirements_in(gates, catalogue)), folder_(out), is_merge_(is_merge) {
  if (!gates.recorded_file.empty()) draft_.emplace(gates.recorded_file, catalogue);
}

ExitCode ReportWriter::publish(Report report, const Probing* probing) {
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
