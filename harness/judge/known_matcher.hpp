#pragma once

#include "harness/judge/known_failure.hpp"

namespace opconform {

/// Finds the entries that are about the discrepancies of one call. Borrows all that it is given.
class KnownMatcher {
 public:
  KnownMatcher(const std::vector<const KnownFailure*>& entries, const Case& test, size_t call,
               const DecodedCall& decoded, const ErrorMeter& meter);

  /// The first entry that is about the discrepancy, and whose ceilings it is within. Or null.
  /// An element counts towards that entry's limit on elements.
  const KnownFailure* cover(const Discrepancy& discrepancy);
  /// The first that is about it and states no ceiling, whatever the error.
  [[nodiscard]] const KnownFailure* without_ceiling(const Discrepancy& discrepancy) const;
  /// The first that is about it, whatever the error.
  [[nodiscard]] const KnownFailure* describing(const Discrepancy& discrepancy) const;

  /// Whether a call that `entry` excuses for this discrepancy still shows that the kernel computes
  /// its values. It does not if it gave none, or if the ceiling would cover a result of zeros.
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
