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
  /// An element's input is the one that an elementwise op made it from. For other ops it is the
  /// largest of the first data input.
  void measure(const DecodedCall& decoded);
  /// Without the `freed` elements.
  void measure(const DecodedCall& decoded, const std::vector<Place>& freed);
  void add(const Accuracy& more);

  [[nodiscard]] double worst_ulp() const { return worst_ulp_; }
  [[nodiscard]] double bound_used() const;
  [[nodiscard]] std::vector<ErrorBin> by_magnitude() const;

 private:
  double worst_ulp_ = 0;
  /// By the input's magnitude. The first is for an input of zero, or one that is not finite.
  std::array<WorstError, 48> bins_;
};

}  // namespace opconform
