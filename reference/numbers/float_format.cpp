#include "reference/numbers/float_format.hpp"

#include <cmath>

namespace opconform {
namespace {

constexpr std::array<FloatFormat, 6> kFormats{{
    {8, 4, 0x1p-3, 0x1p-6, 448, false},
    {8, 3, 0x1p-2, 0x1p-14, 57344},
    {16, 11, 0x1p-10, 0x1p-14, 65504},
    {16, 8, 0x1p-7, 0x1p-126, 0x1.fep127},
    {32, 24, 0x1p-23, 0x1p-126, std::numeric_limits<float>::max()},
    {64, 53, 0x1p-52, 0x1p-1022, std::numeric_limits<double>::max()},
}};

constexpr int kDoubleFractionBits = 52;

}  // namespace

const FloatFormat& format_of(DType dtype) {
  return kFormats.at(static_cast<size_t>(dtype) - static_cast<size_t>(DType::float8_e4m3fn));
}

double FloatFormat::round(double x, Rounding rounding) const {
  if (bits == 64 || !std::isfinite(x)) return x;
  const double step = ulp(x);
  // Doubles near this one are a step apart, so adding it rounds to nearest.
  const double shift = step * 0x1.8p52;
  const double rounded = std::abs(x) > 2 * largest            ? x
                         : rounding == Rounding::nearest_even ? std::copysign(x + shift - shift, x)
                         : rounding == Rounding::down         ? std::floor(x / step) * step
                                                              : std::ceil(x / step) * step;
  return std::abs(rounded) > largest ? std::copysign(kInfinity, x) : rounded;
}

// A normal value's bits are its double's bits with the exponent rebased and the fraction cut.
uint64_t FloatFormat::encode(double x) const {
  if (bits == 64) return std::bit_cast<uint64_t>(x);
  if (bits == 32 && std::abs(x) <= largest) return std::bit_cast<uint32_t>(static_cast<float>(x));
  const int fraction_bits = precision - 1;
  const uint64_t sign_bit = uint64_t{1} << (bits - 1);
  const uint64_t sign = std::signbit(x) ? sign_bit : 0;
  const uint64_t hidden_bit = uint64_t{1} << fraction_bits;
  const double magnitude = std::abs(round(x));
  if (!std::isfinite(magnitude)) {
    if (!has_infinity) return sign | (sign_bit - 1);
    return sign | (sign_bit - hidden_bit) | (std::isnan(magnitude) ? hidden_bit / 2 : 0);
  }
  if (magnitude < smallest_normal) return sign | static_cast<uint64_t>(magnitude / smallest());
  const uint64_t above =
      std::bit_cast<uint64_t>(magnitude) - std::bit_cast<uint64_t>(smallest_normal);
  return sign | ((above >> (kDoubleFractionBits - fraction_bits)) + hidden_bit);
}

double FloatFormat::decode(uint64_t pattern) const {
  if (bits == 64) return std::bit_cast<double>(pattern);
  if (bits == 32) return std::bit_cast<float>(static_cast<uint32_t>(pattern));
  const int fraction_bits = precision - 1;
  const uint64_t sign_bit = uint64_t{1} << (bits - 1);
  const uint64_t hidden_bit = uint64_t{1} << fraction_bits;
  const uint64_t rest = pattern & (sign_bit - 1);
  double magnitude = static_cast<double>(rest) * smallest();
  if (rest >= hidden_bit) {
    const uint64_t above = (rest - hidden_bit) << (kDoubleFractionBits - fraction_bits);
    magnitude = std::bit_cast<double>(std::bit_cast<uint64_t>(smallest_normal) + above);
  }
  if (magnitude > largest) {
    magnitude = has_infinity && rest == sign_bit - hidden_bit ? kInfinity : kNaN;
  }
  return (pattern & sign_bit) != 0 ? -magnitude : magnitude;
}

double as_stored(double x, DType dtype) {
  const FloatFormat& format = format_of(dtype);
  const double rounded = format.round(x);
  return std::isinf(rounded) && !format.has_infinity ? kNaN : rounded;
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
