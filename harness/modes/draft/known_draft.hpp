#pragma once

#include <filesystem>

#include "harness/modes/draft/probing.hpp"

namespace opconform {

/// Drafts entries for the failures in a run's journal, and ceilings for the entries that lack them.
class KnownDraft {
 public:
  /// Borrows `catalogue`. Throws InputError if the file cannot be written, or exists and holds
  /// something else.
  KnownDraft(const std::filesystem::path& file, const Catalogue& catalogue);

  /// Adds drafts to the file without changing its other text, and returns a summary for the user.
  /// `probing` is null if there is no device to run.
  [[nodiscard]] std::string record(const Report& report, const std::filesystem::path& journal,
                                   const Probing* probing) const;

 private:
  std::filesystem::path name_;
  std::filesystem::path file_;
  const Catalogue& catalogue_;
};

}  // namespace opconform
