#pragma once

#include "harness/judge/known_failure.hpp"

namespace opconform {

/// Finds the known failures that match the discrepancies of one call. Borrows its arguments.
class KnownMatcher {
 public:
  KnownMatcher(const std::vector<const KnownFailure*>& entries, const Case& test, size_t call,
               const DecodedCall& decoded, const ErrorMeter& meter);

  /// The first entry that matches the discrepancy and whose ceilings it is within, or null. A wrong
  /// element counts towards that entry's `max_elements`.
  const KnownFailure* cover(const Discrepancy& discrepancy);
  /// The first entry that matches it and states no ceiling, however large the error is.
  [[nodiscard]] const KnownFailure* without_ceiling(const Discrepancy& discrepancy) const;
  /// The first entry that matches it, however large the error is.
  [[nodiscard]] const KnownFailure* describing(const Discrepancy& discrepancy) const;

  /// Whether a call that `entry` excuses for this discrepancy still shows that the kernel computes
  /// its values. It does not if the call gave no values, or if the ceiling would cover a result of
  /// zeros.
  [[nodiscard]] bool leaves_values_verified(const KnownFailure& entry,
                                            const Discrepancy& discrepancy) const;

 private:
  template <class Predicate>
  const KnownFailure* first(const Discrepancy& discrepancy, const Predicate& holds) const;

  const DecodedCall& decoded_;
  const ErrorMeter& meter_;
  std::vector<std::pair<const KnownFailure*, Region>> candidates_;
  std::map<const KnownFailure*, int64_t> covered_elements_;
};

}  // namespace opconform
