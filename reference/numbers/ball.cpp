#include "reference/numbers/ball.hpp"

#include "reference/numbers/declared_accuracy.hpp"

namespace opconform {
namespace {

bool has_uncertain_sign(Ball x) { return !x.is_exact() && x.reaches_zero(); }

}  // namespace

Ball general_sum(Ball x, Ball y) {
  const Ball sum(x.value + y.value, x.radius + y.radius);
  if (!x.is_finite() || !y.is_finite()) return non_finite_step(sum.value, x, y);
  return x.is_exactly(0) || y.is_exactly(0) ? sum : rounded(sum);
}

Ball general_product(Ball x, Ball y) {
  const Ball product = exact_product(x, y);
  if (x.is_finite() && y.is_finite()) {
    return scales_exactly(x) || scales_exactly(y) ? product : rounded(product);
  }
  if (has_uncertain_sign(x)) x = unconstrained(x.value);
  if (has_uncertain_sign(y)) y = unconstrained(y.value);
  return non_finite_step(product.value, x, y);
}

Ball general_quotient(Ball x, Ball y) {
  const double quotient = x.value / y.value;
  if (has_uncertain_sign(y) || (y.is_exactly(0) && has_uncertain_sign(x))) {
    y = unconstrained(y.value);
  }
  if (!x.is_finite() || !y.is_finite() || y.value == 0) return non_finite_step(quotient, x, y);
  if (std::isinf(quotient)) return overflowed(quotient);
  if (x.is_exactly(0)) return quotient;

  const Arithmetic& arithmetic = current_arithmetic;
  const Ball result = rounded_quotient(
      x, y, ulp_figure(arithmetic.precision, kDivision) + arithmetic.reference_ulps / 4);
  return result.reach() <= arithmetic.step.overflow_at ? result : unconstrained(quotient);
}

Ball general_max(Ball x, Ball y) {
  if (std::isnan(x.value) || std::isnan(y.value)) return non_finite_step(kNaN, x, y);
  if (x.value < y.value) std::swap(x, y);
  if (x.is_unconstrained() || y.is_unconstrained()) return unconstrained(x.value);
  return y.high() <= x.high() ? x : Ball(x.value, y.high() - x.value);
}

Ball non_finite_hull(Ball x, Ball other_formula) {
  const bool agree =
      other_formula.is_exactly(x.value) || (is_exact_nan(x) && is_exact_nan(other_formula));
  return agree ? x : unconstrained(x.value);
}

Ball between(Ball x, Ball y) {
  if (!x.is_finite() || !y.is_finite()) return non_finite_hull(x, y);
  const double low = std::min(x.low(), y.low());
  const double high = std::max(x.high(), y.high());
  // The margin keeps both ends inside although the middle is rounded.
  const double margin = 0x1p-51 * std::max(std::abs(low), std::abs(high));
  return low == high ? x : Ball(low / 2 + high / 2, high / 2 - low / 2 + margin);
}

}  // namespace opconform
