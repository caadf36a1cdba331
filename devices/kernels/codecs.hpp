// Conversions between an element as it is stored and the value that kernels compute with.
//
// A codec has the types Stored and Value, and three functions:
//   Value decode(Stored)
//   Stored encode(Value)       floats round to nearest, and integers wrap
//   Stored from_double(double) as the op `cast` defines it
#pragma once

#include <cstdint>
#include <type_traits>

#include "devices/kernels/byte_floats.hpp"
#include "devices/kernels/host_device.hpp"
#include "devices/kernels/narrow_float.hpp"

namespace opconform::kernels {

// An element's bit pattern, for ops that move data without looking at it.
using Bits = uint64_t;

template <class Float>
struct NativeFloatCodec {
  using Stored = Float;
  using Value = Float;
  OC_HOST_DEVICE static Value decode(Stored stored) { return stored; }
  OC_HOST_DEVICE static Stored encode(Value value) { return value; }
  OC_HOST_DEVICE static Stored from_double(double value) { return static_cast<Stored>(value); }
};

// Format is a NarrowFloat.
template <class Format>
struct NarrowFloatCodec {
  using Stored = uint16_t;
  using Value = float;
  OC_HOST_DEVICE static Value decode(Stored stored) { return Format::decode(stored); }
  OC_HOST_DEVICE static Stored encode(Value value) {
    return static_cast<Stored>(Format::encode_float(value));
  }
  OC_HOST_DEVICE static Stored from_double(double value) {
    return static_cast<Stored>(Format::encode(value));
  }
};

struct ByteFloatCodec {
  using Stored = uint8_t;
  using Value = float;
  oc_dtype dtype;
  OC_HOST_DEVICE Value decode(Stored stored) const { return decode_byte_float(dtype, stored); }
  OC_HOST_DEVICE Stored encode(Value value) const { return from_double(value); }
  OC_HOST_DEVICE Stored from_double(double value) const { return encode_byte_float(dtype, value); }
};

// The upper half of uint64 becomes negative.
template <class Integer>
struct IntegerCodec {
  using Stored = Integer;
  using Value = int64_t;
  OC_HOST_DEVICE static Value decode(Stored stored) { return static_cast<Value>(stored); }
  OC_HOST_DEVICE static Stored encode(Value value) { return static_cast<Stored>(value); }
  OC_HOST_DEVICE static Stored from_double(double value) {
    if (value >= 0x1p63 && value < 0x1p64) return static_cast<Stored>(static_cast<uint64_t>(value));
    return encode(value >= -0x1p63 && value < 0x1p63 ? static_cast<int64_t>(value) : 0);
  }
};

// int4 or uint4, in the low bits of a byte.
struct NibbleCodec {
  using Stored = uint8_t;
  using Value = int64_t;
  Value sign_bit;
  OC_HOST_DEVICE Value decode(Stored stored) const { return ((stored & 15) ^ sign_bit) - sign_bit; }
  OC_HOST_DEVICE static Stored encode(Value value) { return static_cast<Stored>(value & 15); }
  OC_HOST_DEVICE static Stored from_double(double value) {
    return encode(IntegerCodec<int64_t>::from_double(value));
  }
};

struct BoolCodec : IntegerCodec<uint8_t> {
  OC_HOST_DEVICE static Stored from_double(double value) { return value != 0 ? 1 : 0; }
};

// Reads and writes the Bits of any dtype of this width. It has no from_double.
template <class Unsigned>
struct BitsCodec {
  using Stored = Unsigned;
  using Value = Bits;
  OC_HOST_DEVICE static Value decode(Stored stored) { return stored; }
  OC_HOST_DEVICE static Stored encode(Value value) { return static_cast<Stored>(value); }
};

}  // namespace opconform::kernels
