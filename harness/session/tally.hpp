#pragma once

#include "harness/judge/bench.hpp"
#include "reports/results.hpp"

namespace opconform {

CellKey cell_key(const Device& device, const Subject& subject, Mode mode);

/// Adds up the judgements of some cases of one cell.
class Tally {
 public:
  /// Borrows `device`. Shares of known failures are counted only for a `whole_cell`.
  Tally(const CellKey& key, const Device& device, bool whole_cell)
      : device_(device), cell_{key}, whole_cell_(whole_cell) {}

  void add(const Job& job, const Execution& execution, const Judgement& judgement);
  /// A case that the limits of the device's claims keep from running.
  void add_left_out(const Case& test);
  /// Cases that were made for those limits. Each is also to be added.
  void add_fitted(int64_t cases) { cell_.coverage.fitted += cases; }
  void note_limits(const std::vector<const Claim*>& claims, const Subject& subject);

  [[nodiscard]] const Counts& counts() const { return cell_.counts; }
  /// How many cases each entry matched.
  [[nodiscard]] const std::map<const KnownFailure*, int64_t>& known_cases() const {
    return known_cases_;
  }
  /// The cell and its findings.
  [[nodiscard]] Results results() const;

 private:
  void note_size(const Case& test, bool is_verified);
  void note_shapes(const Case& test);
  void add_findings(const Case& test, const Execution& execution, const Judgement& judgement);

  const Device& device_;
  Cell cell_;
  bool whole_cell_;
  bool allows_ordinary_sizes_ = true;
  Accuracy accuracy_;
  std::set<const Claim*> claims_;
  Results findings_;
  std::map<const KnownFailure*, int64_t> known_cases_;
};

}  // namespace opconform
