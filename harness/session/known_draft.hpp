#pragma once

#include <filesystem>

#include "reports/model.hpp"

namespace opconform {

/// Drafts the narrowest entries that cover the failures in a run's journal.
class KnownDraft {
 public:
  /// Throws InputError if the file cannot be written, or exists and holds something else.
  explicit KnownDraft(const std::filesystem::path& file);

  /// Adds the entries to the file, which keeps all its text. Returns how many were new.
  [[nodiscard]] int64_t record(const Report& report, const std::filesystem::path& journal) const;

 private:
  std::filesystem::path file_;
};

}  // namespace opconform
