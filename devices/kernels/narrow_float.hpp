// Conversions to and from the floats that C++ has no type for.
#pragma once

#include <cstdint>

#include "devices/kernels/host_device.hpp"

namespace opconform::kernels {

// A binary format like those of IEEE 754.
template <int kExponentBits, int kFractionBits>
struct NarrowFloat {
  static constexpr int kBias = (1 << (kExponentBits - 1)) - 1;
  static constexpr uint32_t kSign = 1U << (kExponentBits + kFractionBits);
  static constexpr uint32_t kNan = kSign - 1;
  static constexpr uint32_t kSmallestNormal = 1U << kFractionBits;
  static constexpr uint32_t kOverflow = kSign - kSmallestNormal;

  OC_HOST_DEVICE static float decode(uint32_t bits) {
    if constexpr (kExponentBits == 8) {
      return same_bits<float>(bits << (23 - kFractionBits));
    } else {
      const uint32_t magnitude = bits & (kSign - 1);
      constexpr float kQuantum = 1.0F / (1 << (kBias - 1 + kFractionBits));
      const auto subnormal =
          same_bits<uint32_t>(static_cast<float>(static_cast<int32_t>(magnitude)) * kQuantum);
      const uint32_t normal = (magnitude << (23 - kFractionBits)) + ((127 - kBias) << 23);
      // Masks, because a branch around the multiplication would keep loops from being vectorised.
      const uint32_t is_subnormal = 0 - ((magnitude - kSmallestNormal) >> 31);
      const uint32_t finite = normal ^ ((normal ^ subnormal) & is_subnormal);
      const uint32_t special = magnitude == kOverflow ? 0x7f800000 : 0x7fc00000;
      const uint32_t is_special = 0 - ((kOverflow - 1 - magnitude) >> 31);
      const uint32_t wide = finite ^ ((finite ^ special) & is_special);
      return same_bits<float>((bits & kSign) << (31 - kExponentBits - kFractionBits) | wide);
    }
  }

  // To nearest, ties to even. It takes a double so that no source is rounded twice.
  OC_HOST_DEVICE static uint32_t encode(double value) {
    constexpr uint64_t kHiddenBit = uint64_t{1} << 52;
    const auto wide = same_bits<uint64_t>(value);
    const uint32_t sign = (wide >> 63) != 0 ? kSign : 0;
    if (value != value) return sign | kNan;

    const int exponent = static_cast<int>((wide >> 52) & 0x7ff) - 1023 + kBias;
    const int dropped = 52 - kFractionBits + (exponent < 1 ? 1 - exponent : 0);
    if (dropped > 53) return sign;
    const uint64_t significand = (wide & (kHiddenBit - 1)) | kHiddenBit;
    const uint64_t below_half = (uint64_t{1} << (dropped - 1)) - 1;
    const uint64_t rounded = (significand + below_half + ((significand >> dropped) & 1)) >> dropped;
    // The hidden bit, and any carry out of the fraction, add themselves to the exponent.
    const uint64_t magnitude =
        rounded + (exponent < 1 ? 0 : static_cast<uint64_t>(exponent - 1) << kFractionBits);
    return sign | (magnitude < kOverflow ? static_cast<uint32_t>(magnitude) : kOverflow);
  }

  // What `encode` gives, without branches, so that a loop over it can be vectorised.
  OC_HOST_DEVICE static uint32_t encode_float(float value) {
    constexpr int kDropped = 23 - kFractionBits;
    const auto bits = same_bits<uint32_t>(value);
    const auto magnitude = static_cast<int32_t>(bits & 0x7fffffff);
    int32_t below_normal = 0;
    int32_t steps_below = 0;
    if constexpr (kExponentBits < 8) {
      // Adding a number whose last place is the smallest subnormal rounds to a multiple of that.
      constexpr int32_t kNormal = (128 - kBias) << 23;
      constexpr int32_t kAnchor = kNormal + (kDropped << 23);
      below_normal = kNormal + ((magnitude - kNormal) & ((magnitude - kNormal) >> 31));
      steps_below =
          same_bits<int32_t>(same_bits<float>(below_normal) + same_bits<float>(kAnchor)) - kAnchor;
    }
    const auto rest = static_cast<uint32_t>(magnitude - below_normal);
    const uint32_t steps =
        steps_below + ((rest + (1U << (kDropped - 1)) - 1 + ((rest >> kDropped) & 1)) >> kDropped);
    const uint32_t nan = magnitude > 0x7f800000 ? kNan : 0;
    return (bits >> 31) * kSign | nan | (steps < kOverflow ? steps : kOverflow);
  }

  OC_HOST_DEVICE static float round(float value) { return decode(encode(value)); }
};

using Float16 = NarrowFloat<5, 10>;
using BFloat16 = NarrowFloat<8, 7>;

// An integer as a double, rounded to odd: rounding that again to a narrower float gives what
// rounding the integer would.
OC_HOST_DEVICE inline double round_to_odd(int64_t integer, bool is_signed = true) {
  const bool is_negative = is_signed && integer < 0;
  auto magnitude = static_cast<uint64_t>(integer);
  if (is_negative) magnitude = 0 - magnitude;
  constexpr uint64_t kLowBits = (1 << 11) - 1;
  if ((magnitude >> 53) != 0 && (magnitude & kLowBits) != 0) {
    magnitude = (magnitude & ~kLowBits) | (kLowBits + 1);
  }
  return is_negative ? -static_cast<double>(magnitude) : static_cast<double>(magnitude);
}

}  // namespace opconform::kernels
