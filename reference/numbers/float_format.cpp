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

double FloatFormat::stored_in_byte(double x) const {
  if (nan == NanCode::none) return std::isnan(x) ? 0 : round(std::clamp(x, -largest, largest));
  const double rounded = stored_as_ieee(x);
  if (nan == NanCode::highest_exponent) return std::max(std::abs(rounded), smallest_normal);
  return rounded == 0 ? 0 : rounded;
}

uint64_t FloatFormat::encode_in_byte(double x) const {
  x = stored_in_byte(x);
  const int least_exponent = std::ilogb(smallest_normal);
  const uint64_t sign_bit = uint64_t{1} << (bits - 1);
  if (nan == NanCode::highest_exponent)
    return std::isnan(x) ? 2 * sign_bit - 1 : std::ilogb(x) - least_exponent;
  if (std::isnan(x)) return sign_bit;
  const int binades = std::ilogb(std::max(std::abs(x), smallest_normal)) - least_exponent;
  const auto steps = static_cast<uint64_t>(std::abs(x) / ulp(x));
  return (std::signbit(x) ? sign_bit : 0) |
         (steps + (static_cast<uint64_t>(binades) << (precision - 1)));
}

double FloatFormat::decode_from_byte(uint64_t pattern) const {
  const int sign_bit = 1 << (bits - 1);
  const int code = static_cast<int>(pattern) & (2 * sign_bit - 1);
  if (nan == NanCode::highest_exponent)
    return code == 2 * sign_bit - 1 ? kNaN : std::ldexp(smallest_normal, code);
  if (nan == NanCode::negative_zero && code == sign_bit) return kNaN;
  const int rest = code & (sign_bit - 1);
  const int binades = std::max((rest >> (precision - 1)) - 1, 0);
  const double magnitude = (rest - (binades << (precision - 1))) * smallest() * (1 << binades);
  return code >= sign_bit ? -magnitude : magnitude;
}

}  // namespace opconform
