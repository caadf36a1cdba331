#include "reference/numbers/ball.hpp"

namespace opconform {
namespace {

const size_t kDivision = UlpFigures::enrol("div");

bool is_exact_nan(Ball x) { return std::isnan(x.value) && x.is_exact(); }

bool has_uncertain_sign(Ball x) { return !x.is_exact() && x.reaches_zero(); }

bool scales_exactly(Ball x) { return x.is_exactly(0) || abs(x).is_exactly(1); }

}  // namespace

Ball non_finite_step(double value, Ball x, Ball y) {
  if (is_exact_nan(x) || is_exact_nan(y)) return kNaN;
  return x.is_unconstrained() || y.is_unconstrained() ? unconstrained(value) : Ball(value);
}

Ball operator*(Ball x, Ball y) {
  const Ball product = exact_product(x, y);
  if (x.is_finite() && y.is_finite()) {
    return scales_exactly(x) || scales_exactly(y) ? product : rounded(product);
  }
  if (has_uncertain_sign(x)) x = unconstrained(x.value);
  if (has_uncertain_sign(y)) y = unconstrained(y.value);
  return non_finite_step(product.value, x, y);
}

Ball operator/(Ball x, Ball y) {
  const double quotient = x.value / y.value;
  if (has_uncertain_sign(y) || (y.is_exactly(0) && has_uncertain_sign(x))) {
    y = unconstrained(y.value);
  }
  if (!x.is_finite() || !y.is_finite() || y.value == 0) return non_finite_step(quotient, x, y);
  if (std::isinf(quotient)) return overflowed(quotient);
  if (x.is_exactly(0)) return quotient;

  const Arithmetic& arithmetic = current_arithmetic;
  Ball result(quotient,
              (x.radius + std::abs(quotient) * y.radius) / (std::abs(y.value) - y.radius));
  const double ulps = arithmetic.precision.figures->at(kDivision) + arithmetic.reference_ulps / 4;
  result.radius +=
      std::max(ulps * arithmetic.step.format->ulp(result.reach()), arithmetic.step.underflow);
  return result.reach() <= arithmetic.step.overflow_at ? result : unconstrained(quotient);
}

Ball max(Ball x, Ball y) {
  if (std::isnan(x.value) || std::isnan(y.value)) return non_finite_step(kNaN, x, y);
  if (x.value < y.value) std::swap(x, y);
  if (x.is_unconstrained() || y.is_unconstrained()) return unconstrained(x.value);
  return y.high() <= x.high() ? x : Ball(x.value, y.high() - x.value);
}

Ball hull(Ball x, Ball other_formula) {
  if (!x.is_finite() || !other_formula.is_finite()) {
    const bool agree =
        other_formula.is_exactly(x.value) || (is_exact_nan(x) && is_exact_nan(other_formula));
    return agree ? x : unconstrained(x.value);
  }
  return {x.value,
          std::max(x.radius, std::abs(other_formula.value - x.value) + other_formula.radius)};
}

Ball between(Ball x, Ball y) {
  if (!x.is_finite() || !y.is_finite()) return hull(x, y);
  const double low = std::min(x.low(), y.low());
  const double high = std::max(x.high(), y.high());
  // The margin keeps both ends inside although the middle is rounded.
  const double margin = 0x1p-51 * std::max(std::abs(low), std::abs(high));
  return low == high ? x : Ball(low / 2 + high / 2, high / 2 - low / 2 + margin);
}

Ball through_storage(Ball x, DType dtype) {
  if (!x.is_finite()) return x;
  const FloatFormat& format = format_of(dtype);
  const Relaxations& relaxations = current_arithmetic.precision.relaxations;
  if (x.reach() > format.largest) return unconstrained(x.value);
  if (!x.is_exact() || format.round(x.value) != x.value) {
    x.radius += format.ulp(x.reach()) / (relaxations.has(Relaxation::stochastic_rounding) ? 1 : 2);
  }
  const bool may_flush = relaxations.has(Relaxation::flush_subnormals) &&
                         std::abs(x.value) - x.radius < format.smallest_normal;
  return may_flush ? hull(x, 0) : x;
}

}  // namespace opconform
