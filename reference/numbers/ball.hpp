#pragma once

#include <cmath>

#include "reference/numbers/arithmetic.hpp"

namespace opconform {

/// A value with an error bound: the true value, and the radius within which a correct device must
/// land in the current arithmetic. Operators on balls add the error of each step. An infinite
/// radius makes a ball unconstrained, or free: it admits anything, NaN included. Otherwise NaN and
/// infinities are exact.
struct Ball {
  double value = 0;
  double radius = 0;

  Ball() = default;
  Ball(double value, double radius = 0) : value(value), radius(radius) {}

  [[nodiscard]] double low() const { return value - radius; }
  [[nodiscard]] double high() const { return value + radius; }
  /// The largest magnitude in the ball.
  [[nodiscard]] double reach() const { return std::abs(value) + radius; }
  [[nodiscard]] bool is_exact() const { return radius == 0; }
  [[nodiscard]] bool is_exactly(double x) const { return radius == 0 && value == x; }
  [[nodiscard]] bool is_unconstrained() const { return radius == kInfinity; }
  [[nodiscard]] bool is_finite() const { return std::isfinite(value) && !is_unconstrained(); }
  [[nodiscard]] bool reaches_zero() const { return std::abs(value) <= radius; }
};

inline Ball unconstrained(double value) { return {value, kInfinity}; }

/// The result of a step that overflowed in double precision.
inline Ball overflowed(double infinity) {
  return current_arithmetic.step.overflow_at == kInfinity ? infinity : unconstrained(infinity);
}

/// `x` with the error of one rounding, if nothing overflows.
inline Ball widened(Ball x) {
  const StepLoss& loss = current_arithmetic.step;
  return {x.value, x.radius + (loss.relative * std::abs(x.value) + loss.relative * x.radius +
                               loss.underflow)};
}

/// Finite, and so far inside the range that the step which gave it needs no further care.
inline bool is_in_range(Ball x) { return x.reach() < current_arithmetic.step.overflow_at; }

/// `x` after one rounding of the current arithmetic.
inline Ball rounded(Ball x) {
  if (std::isinf(x.value)) return overflowed(x.value);
  x = widened(x);
  return x.reach() <= current_arithmetic.step.overflow_at ? x : unconstrained(x.value);
}

/// A number that a device has to round before it can use it, such as an attribute or pi.
inline Ball constant(double x) {
  return current_arithmetic.step.format->round(x) == x && current_arithmetic.reference_ulps == 0
             ? Ball(x)
             : rounded(x);
}

inline bool is_exact_nan(Ball x) { return std::isnan(x.value) && x.is_exact(); }

/// `value`, the IEEE result of a step on `x` and `y` of which one is not finite.
[[gnu::always_inline]] inline Ball non_finite_step(double value, Ball x, Ball y) {
  if (is_exact_nan(x) || is_exact_nan(y)) return kNaN;
  return x.is_unconstrained() || y.is_unconstrained() ? unconstrained(value) : Ball(value);
}

/// x * y before it is rounded.
inline Ball exact_product(Ball x, Ball y) {
  return {x.value * y.value, std::abs(x.value) * y.radius + x.radius * y.reach()};
}

/// x / y with the error of a division, if both are finite and y stays clear of zero.
inline Ball rounded_quotient(Ball x, Ball y, double ulps) {
  const StepLoss& loss = current_arithmetic.step;
  const double value = x.value / y.value;
  // With an exact divisor, the second division need not wait for the first.
  const double spread = y.is_exact() ? x.radius : x.radius + std::abs(value) * y.radius;
  const Ball exact(value, spread / (std::abs(y.value) - y.radius));
  return {value, exact.radius + std::max(ulps * loss.format->ulp(exact.reach()), loss.underflow)};
}

inline Ball operator-(Ball x) { return {-x.value, x.radius}; }

/// The slow paths of the operators, which hold for any operands. The operators take a short cut
/// where the result is in range. The attributes let a loop keep its numbers in registers, as if the
/// call were not there.
[[gnu::cold, gnu::pure]] Ball general_sum(Ball x, Ball y);
[[gnu::cold, gnu::pure]] Ball general_product(Ball x, Ball y);
[[gnu::cold]] Ball general_quotient(Ball x, Ball y);
[[gnu::pure]] Ball general_max(Ball x, Ball y);

inline Ball operator+(Ball x, Ball y) {
  const Ball sum(x.value + y.value, x.radius + y.radius);
  const Ball inexact = widened(sum);
  if (!is_in_range(inexact)) [[unlikely]]
    return general_sum(x, y);
  return std::min(x.reach(), y.reach()) <= 0 ? sum : inexact;
}

inline Ball operator-(Ball x, Ball y) { return x + -y; }

/// Multiplying by 0, 1 or -1 does not round.
inline bool scales_exactly(Ball x) {
  return x.radius <= 0 && std::abs(x.value * x.value - std::abs(x.value)) <= 0;
}

inline Ball operator*(Ball x, Ball y) {
  const Ball product = exact_product(x, y);
  const Ball inexact = widened(product);
  if (!is_in_range(inexact)) [[unlikely]]
    return general_product(x, y);
  return scales_exactly(x) || scales_exactly(y) ? product : inexact;
}

inline Ball operator/(Ball x, Ball y) {
  const Ball inexact = rounded_quotient(x, y, current_arithmetic.division_ulps);
  if (!is_in_range(inexact) || !(y.radius < std::abs(y.value)) || std::isinf(y.value)) [[unlikely]]
    return general_quotient(x, y);
  return x.reach() <= 0 ? inexact.value : inexact;
}

inline Ball abs(Ball x) { return {std::abs(x.value), x.radius}; }

/// NaN propagates.
inline Ball max(Ball x, Ball y) {
  if (x.radius + y.radius != 0 || std::isunordered(x.value, y.value)) return general_max(x, y);
  return std::max(x.value, y.value);
}
inline Ball min(Ball x, Ball y) { return -max(-x, -y); }

/// The hull, if one of the two is not finite.
[[gnu::cold, gnu::const]] Ball non_finite_hull(Ball x, Ball other_formula);

/// Accepts what either of two formulas for one value can give.
inline Ball hull(Ball x, Ball other_formula) {
  if (!x.is_finite() || !other_formula.is_finite()) [[unlikely]]
    return non_finite_hull(x, other_formula);
  return {x.value,
          std::max(x.radius, std::abs(other_formula.value - x.value) + other_formula.radius)};
}

/// Accepts everything from one answer to another, as at a kink.
Ball between(Ball x, Ball y);

/// `x` after it has been through a tensor of this format.
inline Ball through_storage(Ball x, const FloatFormat& format, Relaxations relaxations) {
  if (!(x.reach() <= format.largest)) [[unlikely]]
    return x.is_finite() ? unconstrained(x.value) : x;
  if (!x.is_exact() || format.round(x.value) != x.value) {
    x.radius +=
        format.ulp(x.reach()) * (relaxations.has(Relaxation::stochastic_rounding) ? 1 : 0.5);
  }
  const bool may_flush = relaxations.has(Relaxation::flush_subnormals) &&
                         std::abs(x.value) - x.radius < format.smallest_normal;
  return may_flush ? Ball(x.value, std::max(x.radius, std::abs(x.value))) : x;
}

inline Ball through_storage(Ball x, DType dtype) {
  return through_storage(x, format_of(dtype), current_arithmetic.precision.relaxations);
}

}  // namespace opconform
