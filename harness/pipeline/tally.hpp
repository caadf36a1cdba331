#pragma once

#include "harness/pipeline/device_target.hpp"
#include "reports/results.hpp"

namespace opconform {

/// Adds up the judgements of some cases of one cell, into the counts and findings of a report.
class Tally {
 public:
  /// Borrows `target`. Shares of known failures are counted only for a `whole_cell`.
  Tally(const DeviceTarget& target, bool whole_cell)
      : target_(target), cell_{target.key}, whole_cell_(whole_cell) {}

  void add(const CaseRun& run);
  /// Counts a case that the limits of the device's claims keep from running.
  void add_left_out(const Case& test);
  /// Counts cases that were fitted to those limits. Each must still be passed to `add`.
  void add_fitted(int64_t cases) { cell_.coverage.fitted += cases; }
  void note_limits();
  /// For a run that does not count the cases which those limits leave out.
  void note_some_left_out() { leaves_some_out_ = true; }

  [[nodiscard]] const Counts& counts() const { return cell_.counts; }
  [[nodiscard]] const Coverage& coverage() const { return cell_.coverage; }
  /// How many cases each entry matched.
  [[nodiscard]] const std::map<const KnownFailure*, int64_t>& known_cases() const {
    return known_cases_;
  }
  /// The cell and its findings.
  [[nodiscard]] Results results() const;

 private:
  void note_size(const Case& test, bool is_verified);
  void note_call_of_model(const Case& test, Verdict verdict, bool is_verified);
  void note_if_largest(const CaseRun& run);
  void note_shapes(const Case& test);
  void add_findings(const CaseRun& run);
  /// The declarations that would clear this failure, and each earlier one of its kind.
  const std::set<std::string>& remedies_left(const CaseRun& run, Kind kind);

  const DeviceTarget& target_;
  Cell cell_;
  bool whole_cell_;
  bool allows_ordinary_sizes_ = true;
  bool leaves_some_out_ = false;
  Accuracy accuracy_;
  std::set<const Claim*> claims_;
  Results findings_;
  std::map<Kind, std::set<std::string>> remedies_;
  std::map<const KnownFailure*, int64_t> known_cases_;
};

}  // namespace opconform
