#include "reference/numbers/float_format.hpp"

#include <cmath>

namespace opconform {
double FloatFormat::round(double x, Rounding rounding) const {
  if (rounding == Rounding::nearest_even || bits == 64 || !(std::abs(x) <= 2 * largest))
    return round(x);
  const double step = ulp(x);
  const double rounded =
      (rounding == Rounding::down ? std::floor(x / step) : std::ceil(x / step)) * step;
  return std::abs(rounded) > largest ? std::copysign(kInfinity, x) : rounded;
}

}  // namespace opconform
