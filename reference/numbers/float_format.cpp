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

double to_real(int64_t integer, DType dtype) {
  if (dtype == DType::float64) return static_cast<double>(integer);
  // Round to odd: the last bit remembers whether anything was dropped.
  const uint64_t magnitude = integer < 0 ? -static_cast<uint64_t>(integer) : integer;
  const int dropped = std::max(0, static_cast<int>(std::bit_width(magnitude)) - 53);
  const uint64_t kept = magnitude >> dropped;
  const uint64_t odd = (kept << dropped) == magnitude ? kept : kept | 1;
  const auto real = static_cast<double>(odd << dropped);
  return integer < 0 ? -real : real;
}

}  // namespace opconform
