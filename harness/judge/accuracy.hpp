#pragma once

#include "harness/judge/discrepancy.hpp"
#include "harness/judge/element_errors.hpp"
#include "reports/model.hpp"

namespace opconform {

/// A bin with its figures cut to three digits, so that it is the same after a report is read back.
ErrorBin error_bin(int from, int to, double error_ulps, double share_of_bound);

/// The worst errors among the finite elements that have one right value.
class Accuracy {
 public:
  /// Adds a call's errors, binned by the magnitude of the input. For an elementwise op that is the
  /// element's own input, and for other ops the largest element of the first data input.
  void measure(const DecodedCall& decoded);
  /// The same, but leaves out the `freed` elements: see Relaxed::freed.
  void measure(const DecodedCall& decoded, const std::vector<Place>& freed);
  void add(const Accuracy& more);

  [[nodiscard]] double worst_ulp() const { return worst_ulp_; }
  [[nodiscard]] double bound_used() const { return bound_used_; }
  [[nodiscard]] std::vector<ErrorBin> by_magnitude() const;

 private:
  double worst_ulp_ = 0;
  double bound_used_ = 0;
  /// The worst error for each range of input magnitudes. The first bin is for an input that is zero
  /// or not finite.
  std::array<WorstError, 48> bins_;
};

/// Rounded to three significant digits, as reports hold errors.
double three_digits(double x);

}  // namespace opconform
