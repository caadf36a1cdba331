// How the portable kernels find the codec of a dtype. Its compute type, its range and most sets in
// dtypes.hpp are derived from that.
#pragma once

#include <opconform/plugin.h>

#include <cstdint>
#include <type_traits>

#include "devices/kernels/codecs.hpp"
#include "devices/kernels/host_device.hpp"

namespace opconform::kernels {

// Ops accept dtypes by kind. kFloat is float32 or float64, and kHalf is a 16-bit float.
enum class DTypeKind { kBool, kInteger, kWideUnsigned, kHalf, kFloat };

template <oc_dtype kRowDType, DTypeKind kRowKind, class RowCodec>
struct DTypeRow {
  static_assert(sizeof(typename RowCodec::Stored) == OC_DTYPE_BYTES(kRowDType));
  static constexpr oc_dtype kDType = kRowDType;
  static constexpr DTypeKind kKind = kRowKind;
  using Codec = RowCodec;
};

template <class... Rows>
struct DTypeRows {};

// Lookups try the rows in order, so the most used ones come first.
using DTypeTable = DTypeRows<  //
    DTypeRow<OC_FLOAT32, DTypeKind::kFloat, NativeFloatCodec<float>>,
    DTypeRow<OC_FLOAT64, DTypeKind::kFloat, NativeFloatCodec<double>>,
    DTypeRow<OC_FLOAT16, DTypeKind::kHalf, NarrowFloatCodec<Float16>>,
    DTypeRow<OC_BFLOAT16, DTypeKind::kHalf, NarrowFloatCodec<BFloat16>>,
    DTypeRow<OC_INT64, DTypeKind::kInteger, IntegerCodec<int64_t>>,
    DTypeRow<OC_INT32, DTypeKind::kInteger, IntegerCodec<int32_t>>,
    DTypeRow<OC_BOOL, DTypeKind::kBool, BoolCodec>,
    DTypeRow<OC_INT16, DTypeKind::kInteger, IntegerCodec<int16_t>>,
    DTypeRow<OC_INT8, DTypeKind::kInteger, IntegerCodec<int8_t>>,
    DTypeRow<OC_UINT8, DTypeKind::kInteger, IntegerCodec<uint8_t>>,
    DTypeRow<OC_UINT16, DTypeKind::kWideUnsigned, IntegerCodec<uint16_t>>,
    DTypeRow<OC_UINT32, DTypeKind::kWideUnsigned, IntegerCodec<uint32_t>>,
    DTypeRow<OC_UINT64, DTypeKind::kWideUnsigned, IntegerCodec<uint64_t>>>;

template <class Action, class... Rows>
OC_HOST_DEVICE OC_ALWAYS_INLINE bool find_codec(DTypeRows<Rows...>, oc_dtype dtype, Action action) {
  return ((dtype == Rows::kDType && (action(typename Rows::Codec{}), true)) || ...);
}

// Calls `action` with the dtype's codec, if it has one.
template <class Action>
OC_HOST_DEVICE OC_ALWAYS_INLINE void with_codec(oc_dtype dtype, Action action) {
  if (find_codec(DTypeTable{}, dtype, action)) return;
  if (is_byte_float(dtype)) return action(ByteFloatCodec{dtype});
  if (dtype == OC_INT4 || dtype == OC_UINT4) action(NibbleCodec{dtype == OC_INT4 ? 8 : 0});
}

// Calls `action` with the codec between this dtype and T, which is its compute type or Bits.
template <class T, class Action>
OC_HOST_DEVICE OC_ALWAYS_INLINE void with_codec_for(oc_dtype dtype, Action action) {
  if constexpr (std::is_same_v<T, Bits>) {
    if (OC_DTYPE_BYTES(dtype) == 8) return action(BitsCodec<uint64_t>{});
    if (OC_DTYPE_BYTES(dtype) == 4) return action(BitsCodec<uint32_t>{});
    if (OC_DTYPE_BYTES(dtype) == 2) return action(BitsCodec<uint16_t>{});
    return action(BitsCodec<uint8_t>{});
  } else {
    with_codec(dtype, [&](auto codec) {
      if constexpr (std::is_same_v<typename decltype(codec)::Value, T>) action(codec);
    });
  }
}

// A number as the bits of any dtype, rounded once.
OC_HOST_DEVICE inline Bits encode(oc_dtype dtype, double value) {
  Bits bits = 0;
  with_codec(dtype, [&](auto codec) {
    const auto stored = codec.from_double(value);
    if constexpr (std::is_integral_v<decltype(stored)>) {
      bits = static_cast<std::make_unsigned_t<decltype(stored)>>(stored);
    } else {
      bits = same_bits<std::conditional_t<sizeof stored == 8, uint64_t, uint32_t>>(stored);
    }
  });
  return bits;
}

}  // namespace opconform::kernels
