#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "reference/numbers/dtype.hpp"

namespace opconform {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

enum class Rounding { nearest_even, down, up };

/// A binary floating-point format. Every value of one is a double.
struct FloatFormat {
  int bits;
  int precision;   ///< Significand bits, the hidden one included.
  double epsilon;  ///< The distance from 1 to the next value: twice the unit roundoff.
  double smallest_normal;
  double largest;
  bool has_infinity = true;

  [[nodiscard]] double smallest() const { return smallest_normal * epsilon; }

  /// The spacing of values around `x`, as if the exponent had no upper limit.
  [[nodiscard]] double ulp(double x) const {
    constexpr uint64_t kExponentBits = 0x7ff0000000000000;
    const auto binade = std::bit_cast<double>(std::bit_cast<uint64_t>(x) & kExponentBits);
    return std::max(binade, smallest_normal) * epsilon;
  }

  /// Rounds once. Overflow gives an infinity, even in a format that has to store NaN for it.
  [[nodiscard]] double round(double x, Rounding rounding = Rounding::nearest_even) const;

  /// The bits of `x`, rounded to nearest.
  [[nodiscard]] uint64_t encode(double x) const;
  [[nodiscard]] double decode(uint64_t pattern) const;
};

/// Of a float dtype.
const FloatFormat& format_of(DType dtype);

/// The value that a tensor of this float dtype holds after storing `x`.
double as_stored(double x, DType dtype);

/// A double that rounds to the float dtype as `integer` itself would, with no double rounding.
double to_real(int64_t integer, DType dtype);

}  // namespace opconform
