#pragma once

#include "reports/conclusion.hpp"

namespace opconform {

struct Change {
  /// As in "new failure" or "lost cell".
  std::string kind;
  /// Only the device is named for a change to a whole one.
  CellKey cell;
  std::string detail;
  std::string replay;
};

/// What changed between two runs.
struct Diff {
  std::vector<Change> regressions;
  std::vector<Change> fixes;
  /// What limits the comparison.
  std::vector<std::string> notes;
  /// The newer run is partial or without a verdict, so it may hide regressions.
  bool is_inconclusive = false;

  [[nodiscard]] ExitCode code() const {
    return !regressions.empty() ? kFailed : is_inconclusive ? kNoVerdict : kConforms;
  }
};

Diff diff_reports(const Report& before, const Report& after);

std::string to_text(const Diff& diff);
std::string to_json(const Diff& diff);

}  // namespace opconform
