#pragma once

#include <cmath>

#include "reference/numbers/arithmetic.hpp"

namespace opconform {

/// A true value, and how far from it a sound device can land in the current arithmetic.
/// An infinite radius admits anything, NaN included. Otherwise NaN and infinities are exact.
struct Ball {
  double value = 0;
  double radius = 0;

  Ball() = default;
  Ball(double value, double radius = 0) : value(value), radius(radius) {}

  [[nodiscard]] double low() const { return value - radius; }
  [[nodiscard]] double high() const { return value + radius; }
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

/// `x` after one rounding of the current arithmetic.
inline Ball rounded(Ball x) {
  if (std::isinf(x.value)) return overflowed(x.value);
  const StepLoss& loss = current_arithmetic.step;
  x.radius += loss.relative * std::abs(x.value) + loss.relative * x.radius + loss.underflow;
  return x.reach() <= loss.overflow_at ? x : unconstrained(x.value);
}

/// A number that a device has to round before it can use it, such as an attribute or pi.
inline Ball constant(double x) {
  return current_arithmetic.step.format->round(x) == x && current_arithmetic.reference_ulps == 0
             ? Ball(x)
             : rounded(x);
}

/// `value`, the IEEE result of a step on `x` and `y` of which one is not finite.
Ball non_finite_step(double value, Ball x, Ball y);

/// x * y before it is rounded.
inline Ball exact_product(Ball x, Ball y) {
  return {x.value * y.value, std::abs(x.value) * y.radius + x.radius * y.reach()};
}

inline Ball operator-(Ball x) { return {-x.value, x.radius}; }

inline Ball operator+(Ball x, Ball y) {
  const Ball sum(x.value + y.value, x.radius + y.radius);
  if (!x.is_finite() || !y.is_finite()) return non_finite_step(sum.value, x, y);
  return x.is_exactly(0) || y.is_exactly(0) ? sum : rounded(sum);
}

inline Ball operator-(Ball x, Ball y) { return x + -y; }

Ball operator*(Ball x, Ball y);
Ball operator/(Ball x, Ball y);

inline Ball abs(Ball x) { return {std::abs(x.value), x.radius}; }

/// NaN propagates.
Ball max(Ball x, Ball y);
inline Ball min(Ball x, Ball y) { return -max(-x, -y); }

/// Accepts what either of two formulas for one value can give.
Ball hull(Ball x, Ball other_formula);

/// Accepts everything from one answer to another, as at a kink.
Ball between(Ball x, Ball y);

/// `x` after it has been through a tensor of this dtype.
Ball through_storage(Ball x, DType dtype);

}  // namespace opconform
