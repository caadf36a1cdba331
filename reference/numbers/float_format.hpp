#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

namespace opconform {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

enum class Rounding { nearest_even, down, up };

/// Which bit patterns of a format are NaN.
enum class NanCode : uint8_t {
  /// The highest ones, of either sign.
  highest,
  /// The one that would be -0, so that there is only one zero.
  negative_zero,
  /// None: such a format saturates.
  none,
  /// The highest of a format that has only positive powers of two: no sign, fraction or zero.
  highest_exponent
};

/// A binary floating-point format. Every value of one is a double.
struct FloatFormat {
  int bits;
  int precision;   ///< Significand bits, the hidden one included.
  double epsilon;  ///< The distance from 1 to the next value: twice the unit roundoff.
  double smallest_normal;
  double largest;
  bool has_infinity = true;
  NanCode nan = NanCode::highest;

  [[nodiscard]] bool has_nan() const { return nan != NanCode::none; }
  [[nodiscard]] bool has_negative_zero() const {
    return nan == NanCode::highest || nan == NanCode::none;
  }
  [[nodiscard]] double smallest() const { return smallest_normal * epsilon; }

  /// The spacing of values around `x`, as if the exponent had no upper limit.
  [[nodiscard]] double ulp(double x) const {
    constexpr uint64_t kExponentBits = 0x7ff0000000000000;
    const auto binade = std::bit_cast<double>(std::bit_cast<uint64_t>(x) & kExponentBits);
    return std::max(binade, smallest_normal) * epsilon;
  }

  /// Rounds once. Overflow gives an infinity, even in a format that has to store NaN for it.
  [[nodiscard]] double round(double x) const {
    if (bits == 64) return x;
    const double magnitude = std::min(std::abs(x), 2 * largest);
    // Doubles near this one are a step apart, so adding it rounds to nearest.
    const double shift = ulp(magnitude) * 0x1.8p52;
    const double nearest = magnitude + shift - shift;
    return std::copysign(nearest > largest ? kInfinity : nearest, x);
  }
  [[nodiscard]] double round(double x, Rounding rounding) const;
  /// What this format holds after storing `x`. Where that is undefined, as for NaN in a format
  /// without one, it is some value near by.
  [[nodiscard]] double stored(double x) const {
    return is_ieee_like() ? stored_as_ieee(x) : stored_in_byte(x);
  }
  /// Whether it has both zeros, and NaN in the highest patterns. Only formats of a byte or less
  /// are different, so a loop that knows `bits` has no branch for them.
  [[nodiscard]] bool is_ieee_like() const { return bits > 8 || nan == NanCode::highest; }
  [[nodiscard]] double stored_as_ieee(double x) const {
    const double rounded = round(x);
    return std::abs(rounded) > (has_infinity ? kInfinity : largest) ? kNaN : rounded;
  }

  /// The bits of `x`, rounded to nearest.
  [[nodiscard]] uint64_t encode(double x) const;
  [[nodiscard]] double decode(uint64_t pattern) const;

 private:
  static constexpr int kDoublePrecision = 53;

  [[nodiscard, gnu::pure]] double stored_in_byte(double x) const;
  [[nodiscard, gnu::pure]] uint64_t encode_in_byte(double x) const;
  [[nodiscard, gnu::pure]] double decode_from_byte(uint64_t pattern) const;
};

// A normal value's bits are its double's bits with the exponent rebased and the fraction cut. A
// subnormal one is lifted into the lowest binade for that. Both choose between values rather than
// branch, so that loops over them are vectorised.
inline uint64_t FloatFormat::encode(double x) const {
  if (!is_ieee_like()) return encode_in_byte(x);
  if (bits == 64) return std::bit_cast<uint64_t>(x);
  if (bits == 32)
    return std::bit_cast<uint32_t>(static_cast<float>(std::isnan(x) ? std::copysign(kNaN, x) : x));
  const uint64_t sign_bit = uint64_t{1} << (bits - 1);
  const uint64_t hidden_bit = uint64_t{1} << (precision - 1);
  const double magnitude = std::abs(round(x));
  const bool is_subnormal = magnitude < smallest_normal;
  const uint64_t above = std::bit_cast<uint64_t>(magnitude + (is_subnormal ? smallest_normal : 0)) -
                         std::bit_cast<uint64_t>(smallest_normal);
  const uint64_t finite =
      (above >> (kDoublePrecision - precision)) + (is_subnormal ? 0 : hidden_bit);
  const uint64_t infinity = has_infinity ? sign_bit - hidden_bit : sign_bit - 1;
  const uint64_t rest = magnitude <= largest  ? finite
                        : magnitude > largest ? infinity
                                              : infinity | hidden_bit / 2;
  return std::bit_cast<uint64_t>(x) >> 63 << (bits - 1) | rest;
}

inline double FloatFormat::decode(uint64_t pattern) const {
  if (!is_ieee_like()) return decode_from_byte(pattern);
  if (bits == 64) return std::bit_cast<double>(pattern);
  if (bits == 32) return std::bit_cast<float>(static_cast<uint32_t>(pattern));
  const uint64_t sign_bit = uint64_t{1} << (bits - 1);
  const uint64_t hidden_bit = uint64_t{1} << (precision - 1);
  const uint64_t rest = pattern & (sign_bit - 1);
  const bool is_subnormal = rest < hidden_bit;
  const uint64_t above = (rest - (is_subnormal ? 0 : hidden_bit)) << (kDoublePrecision - precision);
  const double finite = std::bit_cast<double>(std::bit_cast<uint64_t>(smallest_normal) + above) -
                        (is_subnormal ? smallest_normal : 0);
  const double beyond = rest == (has_infinity ? sign_bit - hidden_bit : 0) ? kInfinity : kNaN;
  const double magnitude = finite > largest ? beyond : finite;
  return std::bit_cast<double>(std::bit_cast<uint64_t>(magnitude) | (pattern & sign_bit)
                                                                        << (64 - bits));
}

}  // namespace opconform
