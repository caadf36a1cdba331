#pragma once

#include "harness/cli/option_set.hpp"
#include "harness/files/output_folder.hpp"
#include "harness/modes/draft/known_draft.hpp"
#include "reports/sweep.hpp"

namespace opconform {

/// The options with which `run` and `report` judge their report.
struct GateOptions {
  std::vector<std::filesystem::path> requirement_files;
  std::filesystem::path recorded_file;

  void declare(OptionSet& options);
};

/// How `run` and `report` end. It is made at their start, so that a bad file or folder is refused
/// before any work is done.
class ReportWriter {
 public:
  /// A merge makes its report from others, and runs nothing. Throws InputError.
  ReportWriter(const GateOptions& gates, const std::filesystem::path& out, bool is_merge,
               const Catalogue& catalogue);

  OutputFolder& folder() { return folder_; }
  /// Applies the gates, prints the outcome and writes the files. A run gives `probing`.
  ExitCode publish(Report report, const Probing* probing = nullptr);

 private:
  std::vector<Patterns> requirements_;
  OutputFolder folder_;

  bool is_merge_;
  std::optional<KnownDraft> draft_;
};

/// The same for a sweep.
ExitCode publish(const SweepReport& report, OutputFolder& folder);

}  // namespace opconform
