#pragma once

#include "reports/footprint.hpp"
#include "reports/model.hpp"

namespace opconform {

struct CaseRecord {
  std::string_view id;
  Verdict verdict = Verdict::pass;
  std::vector<Kind> kinds;
  /// One for each kind, if the verdict is a failure.
  std::vector<const Footprint*> footprints;
  std::string_view message;
  std::string_view implementation;
  std::vector<std::string> relaxations;
  bool numeric_gradient = false;
  std::string_view output;
  /// The entries of the --record-known file that match the case, by their digests.
  const std::map<std::string, ErrorSize>* recorded = nullptr;
};

/// Writes one cell's lines of cases.jsonl. There are millions, so they are put together as text.
class JournalLines {
 public:
  explicit JournalLines(const CellKey& cell);

  void append(const CaseRecord& record, std::string& lines) const;

 private:
  std::string opening_;
};

}  // namespace opconform
