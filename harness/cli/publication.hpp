#pragma once

#include "harness/cli/commands.hpp"
#include "harness/drafting/known_draft.hpp"
#include "harness/session/output_folder.hpp"
#include "reports/sweep.hpp"

namespace opconform {

/// How `run` and `report` end. It is made at their start, so that a bad file or folder is refused
/// before any work is done.
class Publication {
 public:
  /// Throws InputError.
  Publication(const Arguments& arguments, const Catalogue& catalogue);

  OutputFolder& folder() { return folder_; }
  /// Applies the gates, prints the outcome and writes the files. A run gives `probing`.
  ExitCode publish(Report report, const Probing* probing = nullptr);

 private:
  std::vector<Patterns> requirements_;
  OutputFolder folder_;
  /// The report is made from others, not by a run.
  bool is_merge_;
  std::optional<KnownDraft> draft_;
};

/// The same for a sweep.
ExitCode publish(const SweepReport& report, OutputFolder& folder);

}  // namespace opconform
