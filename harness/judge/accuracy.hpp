#pragma once

#include "harness/judge/discrepancy.hpp"
#include "reports/model.hpp"

namespace opconform {

/// How far one element is from its true value, and how far it may be, both as distances.
struct Miss {
  double error;
  double bound;
  double ulp;

  Miss(Ball want, double got, const FloatFormat& format)
      : error(want.reaches_zero() ? 0 : std::abs(got - want.value)),
        bound(want.radius + format.ulp(want.reach()) / 2),
        ulp(format.ulp(want.value)) {}
  /// False where there is no error, or none that ULPs can express.
  [[nodiscard]] bool counts() const { return error > 0 && error < kInfinity; }
};

/// A bin with its figures cut to three digits, so that it is the same after a report is read back.
ErrorBin error_bin(int from, int to, double error_ulps, double share_of_bound);

/// The worst errors among the finite elements that have one right value.
class Accuracy {
 public:
  /// An element's input is the one that an elementwise op made it from. For other ops it is the
  /// largest of the first data input.
  void measure(const Attempt& attempt);
  void add(const Accuracy& more);

  [[nodiscard]] double worst_ulp() const { return worst_ulp_; }
  [[nodiscard]] double bound_used() const;
  [[nodiscard]] std::vector<ErrorBin> by_magnitude() const;

 private:
  struct Worst {
    double share = 0;
    double ulps = 0;
  };

  double worst_ulp_ = 0;
  /// By the input's magnitude. The first is for an input of zero, or one that is not finite.
  std::array<Worst, 48> bins_;
};

}  // namespace opconform
