// The floats of a byte or less. Few ops read them as numbers, so one codec serves them all and
// stays out of the loops of the other ops.
#pragma once

#include <opconform/plugin.h>

#include <cmath>
#include <cstdint>

#include "devices/kernels/host_device.hpp"

namespace opconform::kernels {

struct ByteFloat {
  enum class Top : uint8_t { kInfinity, kNan, kNumber };

  int exponent_bits;
  int fraction_bits;
  int bias;
  // What the highest codes are. Where they are numbers, the format either saturates or has its NaN
  // in place of -0.
  Top top;

  // Not for float8_e8m0fnu.
  OC_HOST_DEVICE static ByteFloat of(oc_dtype dtype) {
    if (dtype == OC_FLOAT8_E4M3FN) return {4, 3, 7, Top::kNan};
    if (dtype == OC_FLOAT8_E5M2) return {5, 2, 15, Top::kInfinity};
    if (dtype == OC_FLOAT8_E4M3FNUZ) return {4, 3, 8, Top::kNumber};
    if (dtype == OC_FLOAT8_E5M2FNUZ) return {5, 2, 16, Top::kNumber};
    if (dtype == OC_FLOAT6_E2M3FN) return {2, 3, 1, Top::kNumber};
    if (dtype == OC_FLOAT6_E3M2FN) return {3, 2, 3, Top::kNumber};
    return {2, 1, 1, Top::kNumber};
  }

  OC_HOST_DEVICE uint32_t sign() const { return 1U << (exponent_bits + fraction_bits); }
  OC_HOST_DEVICE bool has_one_zero() const { return top == Top::kNumber && sign() == 0x80; }
  OC_HOST_DEVICE uint32_t largest_code() const {
    if (top == Top::kInfinity) return sign() - (1U << fraction_bits) - 1;
    return sign() - (top == Top::kNan ? 2 : 1);
  }

  OC_HOST_DEVICE float decode(uint32_t code) const {
    const uint32_t magnitude = code & (sign() - 1);
    const bool is_negative = (code & sign()) != 0;
    if (has_one_zero() && is_negative && magnitude == 0) return NAN;
    const uint32_t hidden = 1U << fraction_bits;
    const int exponent = static_cast<int>(magnitude >> fraction_bits);
    const int power = (exponent == 0 ? 1 : exponent) - bias - fraction_bits;
    float value = static_cast<float>(magnitude % hidden + (exponent == 0 ? 0 : hidden)) *
                  same_bits<float>(static_cast<uint32_t>(power + 127) << 23);
    if (magnitude > largest_code())
      value = top == Top::kInfinity && magnitude == largest_code() + 1 ? INFINITY : NAN;
    return is_negative ? -value : value;
  }

  // To nearest, ties to even.
  OC_HOST_DEVICE uint32_t encode(double value) const {
    const auto wide = same_bits<uint64_t>(value);
    const uint32_t negative = (wide >> 63) != 0 ? sign() : 0;
    if (value != value) return has_one_zero() ? sign() : negative | (sign() - 1);
    constexpr uint64_t kHiddenBit = uint64_t{1} << 52;
    const int exponent = static_cast<int>((wide >> 52) & 0x7ff) - 1023 + bias;
    const int dropped = 52 - fraction_bits + (exponent < 1 ? 1 - exponent : 0);
    uint64_t code = 0;
    if (dropped <= 53) {
      const uint64_t significand = (wide & (kHiddenBit - 1)) | kHiddenBit;
      const uint64_t half = uint64_t{1} << (dropped - 1);
      code = (significand + half - 1 + ((significand >> dropped) & 1)) >> dropped;
      if (exponent > 1) code += static_cast<uint64_t>(exponent - 1) << fraction_bits;
    }
    if (code == 0 && has_one_zero()) return 0;
    if (code <= largest_code()) return negative | static_cast<uint32_t>(code);
    if (has_one_zero()) return sign();
    return negative | (largest_code() + (top == Top::kNumber ? 0 : 1));
  }
};

OC_HOST_DEVICE constexpr bool is_byte_float(oc_dtype dtype) {
  return OC_DTYPE_CODE(dtype) >= OC_DTYPE_CODE(OC_FLOAT8_E4M3FN) &&
         OC_DTYPE_CODE(dtype) <= OC_DTYPE_CODE(OC_FLOAT4_E2M1FN);
}

// float8_e8m0fnu is an exponent alone, with the bias of float32.
OC_HOST_DEVICE OC_OUT_OF_LINE inline float decode_byte_float(oc_dtype dtype, uint32_t code) {
  if (dtype != OC_FLOAT8_E8M0FNU) return ByteFloat::of(dtype).decode(code);
  if (code == 0xff) return NAN;
  return same_bits<float>(code == 0 ? 1U << 22 : code << 23);
}

OC_HOST_DEVICE OC_OUT_OF_LINE inline uint8_t encode_byte_float(oc_dtype dtype, double value) {
  if (dtype != OC_FLOAT8_E8M0FNU) return static_cast<uint8_t>(ByteFloat::of(dtype).encode(value));
  const uint64_t magnitude = same_bits<uint64_t>(value) << 1 >> 1;
  const int code = static_cast<int>((magnitude + (uint64_t{1} << 51)) >> 52) - 1023 + 127;
  return static_cast<uint8_t>(code < 0 ? 0 : code > 0xff ? 0xff : code);
}

}  // namespace opconform::kernels
