#include "reference/numbers/piecewise.hpp"

namespace opconform {

bool overlap(Ball x, Ball y) {
  return x.is_unconstrained() || y.is_unconstrained() ||
         (x.low() <= y.high() && y.low() <= x.high());
}

Ball piece_by_sign(Ball x, Ball below, Ball above) {
  if (x.value < 0) std::swap(below, above);
  return !x.is_exact() && x.reaches_zero() ? hull(above, below) : above;
}

Ball slope_by_sign(Ball x, Ball below, Ball above) {
  return overlap(x, 0) ? between(below, above) : x.value < 0 ? below : above;
}

Ball clip_slope(Ball x, Ball low, Ball high) {
  if (overlap(x, low) || overlap(x, high)) return between(0, 1);
  return x.value > low.value && x.value < high.value ? 1 : 0;
}

Ball staircase(double (*step)(double), Ball x) {
  const double y = step(x.value);
  if (x.is_unconstrained()) return unconstrained(y);
  return x.is_exact() ? y : Ball(y, std::max(y - step(x.low()), step(x.high()) - y));
}

bool holds(DType dtype, double x) {
  return x == std::trunc(x) && x >= static_cast<double>(lowest_integer(dtype)) &&
         x < static_cast<double>(highest_integer(dtype)) + 1;
}

Ball quotient(Ball x, Ball y) {
  const double value = x.value / y.value;
  if (x.is_unconstrained() || (!y.is_exact() && overlap(y, 0))) return unconstrained(value);
  if (!std::isfinite(value) || std::isinf(y.value) || x.is_exactly(0)) return value;
  int exponent = 0;
  const bool scales_exactly = y.is_exact() && std::abs(std::frexp(y.value, &exponent)) == 0.5;
  Ball result(value, (x.radius + std::abs(value) * y.radius) / abs(y).low());
  // Rounding cannot change a quotient's sign.
  const double rounding =
      std::min(8 * current_arithmetic.step.relative * (result.reach() + 1), result.reach() / 2);
  result.radius += scales_exactly ? 0 : rounding;
  return result;
}

Ball weighted(Ball x, Ball weight) {
  return std::isinf(x.value) && weight.reaches_zero() ? unconstrained(0) : x * weight;
}

}  // namespace opconform
