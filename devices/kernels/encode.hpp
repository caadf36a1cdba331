// A number as the bits of any dtype, rounded once.
#pragma once

#include <cstdint>

#include "devices/kernels/dtypes.hpp"
#include "devices/kernels/narrow_float.hpp"

namespace opconform::kernels {

OC_HOST_DEVICE inline Bits encode(oc_dtype dtype, double value) {
  switch (dtype) {
    case OC_FLOAT64:
      return same_bits<uint64_t>(value);
    case OC_FLOAT32:
      return same_bits<uint32_t>(static_cast<float>(value));
    case OC_FLOAT16:
      return Float16::encode(value);
    case OC_BFLOAT16:
      return BFloat16::encode(value);
    case OC_FLOAT8_E4M3FN:
      return Float8E4M3::encode(value);
    case OC_FLOAT8_E5M2:
      return Float8E5M2::encode(value);
    case OC_BOOL:
      return value != 0 ? 1 : 0;
    default:
      return value >= -0x1p63 && value < 0x1p63 ? static_cast<int64_t>(value) : 0;
  }
}

}  // namespace opconform::kernels
