#pragma once

#include "harness/judge/bench.hpp"
#include "reports/results.hpp"

namespace opconform {

CellKey cell_key(const Device& device, const Subject& subject, Mode mode);

/// Adds up the judgements of some cases of one cell.
class Tally {
 public:
  /// Borrows `device`.
  Tally(const CellKey& key, const Device& device) : device_(device), cell_{key} {}

  void add(const Job& job, const Execution& execution, const Judgement& judgement);

  [[nodiscard]] const Counts& counts() const { return cell_.counts; }
  /// How many cases each entry matched.
  [[nodiscard]] const std::map<const KnownFailure*, int64_t>& known_cases() const {
    return known_cases_;
  }
  /// The cell and its findings.
  [[nodiscard]] Results results() const;

 private:
  void note_shapes(const Case& test);
  void add_findings(const Case& test, const Execution& execution, const Judgement& judgement);

  const Device& device_;
  Cell cell_;
  Accuracy accuracy_;
  std::set<const Claim*> claims_;
  Results findings_;
  std::map<const KnownFailure*, int64_t> known_cases_;
};

}  // namespace opconform
