// Conversions between an element as it is stored and the value that kernels compute with.
//
// A codec has the types Stored and Value, and three functions:
//   Value decode(Stored)
//   Stored encode(Value)       floats round to nearest, and integers wrap
//   Stored from_double(double) as the op `cast` defines it
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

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
  using Stored = std::conditional_t<(Format::kSign > UINT8_MAX), uint16_t, uint8_t>;
  using Value = float;
  OC_HOST_DEVICE static Value decode(Stored stored) { return Format::decode(stored); }
  OC_HOST_DEVICE static Stored encode(Value value) {
    return static_cast<Stored>(Format::encode_float(value));
  }
  OC_HOST_DEVICE static Stored from_double(double value) {
    return static_cast<Stored>(Format::encode(value));
  }
};

// Few ops read a float8 as a number, so this keeps its decoding out of the loops of all the others.
template <class Format>
struct Float8Codec : NarrowFloatCodec<Format> {
  OC_HOST_DEVICE OC_OUT_OF_LINE static float decode(uint8_t stored) {
    return Format::decode(stored);
  }
};

template <class Integer>
struct IntegerCodec {
  static_assert(std::numeric_limits<Integer>::digits < 64, "kernels compute integers in int64");
  using Stored = Integer;
  using Value = int64_t;
  OC_HOST_DEVICE static Value decode(Stored stored) { return Value{stored}; }
  OC_HOST_DEVICE static Stored encode(Value value) { return static_cast<Stored>(value); }
  OC_HOST_DEVICE static Stored from_double(double value) {
    return encode(value >= -0x1p63 && value < 0x1p63 ? static_cast<int64_t>(value) : 0);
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
