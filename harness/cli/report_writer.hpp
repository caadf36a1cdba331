#pragma once

#include "harness/cli/option_set.hpp"
#include "harness/files/output_folder.hpp"
#include "harness/modes/draft/known_draft.hpp"
#include "reports/sweep.hpp"

namespace opconform {

/// --require and --record-known, which `run` and `report` share.
struct GateOptions {
  std::vector<std::filesystem::path> requirement_files;
  std::filesystem::path recorded_file;

  void declare(OptionSet& options);
};

/// Writes the report at the end of `run` and `report`. It is made at their start, so that a bad
/// file or folder is refused before any work is done.
class ReportWriter {
 public:
  /// `is_merge` says that the report is made from other reports, and no case runs. Throws
  /// InputError.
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

/// Prints a sweep's outcome and writes its files.
ExitCode publish(const SweepReport& report, OutputFolder& folder);

}  // namespace opconform
