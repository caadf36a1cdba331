#include "reference/numbers/range.hpp"

#include "reference/numbers/functions.hpp"

namespace opconform {

Ball confined(Ball x, Range range) {
  // An exact zero keeps its centre although a step near it may underflow.
  const double slack = 2 * (current_arithmetic.step.underflow + current_arithmetic.function_floor);
  if (!x.is_finite() || (x.low() >= range.low - slack && x.high() <= range.high + slack)) return x;
  const double low = std::max(x.low(), range.low);
  const double high = std::min(x.high(), range.high);
  if (!(low <= high) || std::isinf(low) || std::isinf(high)) return x;
  // Unlike `between`, this keeps an end that is zero, however far off the other one is.
  const double middle = low / 2 + high / 2;
  Ball part(middle, std::max(middle - low, high - middle));
  if (part.low() > low || part.high() < high) part.radius = std::nextafter(part.radius, kInfinity);
  return part;
}

double loss_of_last_steps() {
  const double rounding =
      std::max(current_arithmetic.step.relative, current_arithmetic.sum.relative);
  return 2 * real::exp(0).radius + real::log(3).radius + (Ball(1) / Ball(1)).radius + 4 * rounding;
}

}  // namespace opconform
