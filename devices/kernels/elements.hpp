// Reading and writing an array's elements by row-major position. This is the only place where
// ops meet dtypes and strides, so an op is compiled once per compute type, not per dtype.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "devices/kernels/array.hpp"
#include "devices/kernels/divisor.hpp"
#include "devices/kernels/dtypes.hpp"
#include "devices/kernels/host_device.hpp"
#include "devices/kernels/narrow_float.hpp"

namespace opconform::kernels {

OC_HOST_DEVICE inline float flush_subnormal(float value) {
  return std::fabs(value) < FLT_MIN ? std::copysign(0.0F, value) : value;
}

// Maps a row-major position to an offset. Axes that are contiguous with each other are merged, so
// a dense array needs no division.
class Layout {
 public:
  explicit Layout(const Array& array);

  OC_HOST_DEVICE int64_t offset(int64_t position) const {
    int64_t offset = 0;
    for (int axis = 0; axis < outermost_; ++axis) {
      const int64_t outer = position / extents_[axis];
      offset += (position - outer * extents_[axis]) * strides_[axis];
      position = outer;
    }
    return offset + position * strides_[outermost_];
  }

  // Positions come in runs whose offsets are this far apart.
  int64_t run_stride() const { return strides_[0]; }
  // How many positions, from this one on, are sure to be in its run.
  int64_t rest_of_run(int64_t position) const {
    return outermost_ == 0 ? INT64_MAX : extents_[0] - position % extents_[0];
  }
  bool is_dense() const { return outermost_ == 0 && strides_[0] == 1; }

 private:
  // Innermost first. The outermost axis needs no extent.
  Divisor extents_[OC_MAX_RANK - 1];
  int64_t strides_[OC_MAX_RANK] = {};
  int outermost_ = 0;
};

// An array seen as its compute type or as Bits. It is passed to kernels by value and borrows the
// array's memory. Floats are rounded once on store, and integers wrap.
template <class T>
class Elements {
 public:
  explicit Elements(const Array& array)
      : layout_(array),
        data_(array.data()),
        dtype_(array.dtype),
        flushes_subnormals_(array.flushes_subnormals),
        is_plain_(layout_.is_dense() && OC_DTYPE_BYTES(dtype_) == sizeof(T) &&
                  !flushes_subnormals_) {}

  OC_HOST_DEVICE T operator[](int64_t position) const {
    if (is_plain_) return at<T>(position);
    const int64_t offset = layout_.offset(position);
    if constexpr (std::is_same_v<T, float>) {
      const float value = load_float(offset);
      return flushes_subnormals_ ? flush_subnormal(value) : value;
    } else if constexpr (std::is_same_v<T, double>) {
      return at<double>(offset);
    } else if constexpr (std::is_same_v<T, int64_t>) {
      return load_integer(offset);
    } else {
      return load_bits(offset);
    }
  }

  OC_HOST_DEVICE void store(int64_t position, T value) const {
    const int64_t offset = layout_.offset(position);
    if constexpr (std::is_same_v<T, float>) {
      store_float(offset, value);
    } else if constexpr (std::is_same_v<T, double>) {
      at<double>(offset) = value;
    } else {
      store_bits(offset, static_cast<Bits>(value));
    }
  }

  const Layout& layout() const { return layout_; }
  void* data() const { return data_; }
  oc_dtype dtype() const { return dtype_; }
  bool flushes_subnormals() const { return flushes_subnormals_; }
  // Whether data() is a C array of the very values.
  bool is_plain() const { return is_plain_; }

 private:
  template <class Stored>
  OC_HOST_DEVICE Stored& at(int64_t offset) const {
    return static_cast<Stored*>(data_)[offset];
  }

  OC_HOST_DEVICE float load_float(int64_t offset) const {
    if (dtype_ == OC_FLOAT32) return at<float>(offset);
    const uint16_t bits = at<uint16_t>(offset);
    return dtype_ == OC_FLOAT16 ? Float16::decode(bits) : BFloat16::decode(bits);
  }

  OC_HOST_DEVICE void store_float(int64_t offset, float value) const {
    if (dtype_ == OC_FLOAT32) {
      at<float>(offset) = value;
    } else {
      at<uint16_t>(offset) = static_cast<uint16_t>(dtype_ == OC_FLOAT16 ? Float16::encode(value)
                                                                        : BFloat16::encode(value));
    }
  }

  OC_HOST_DEVICE int64_t load_integer(int64_t offset) const {
    if (dtype_ == OC_INT64) return at<int64_t>(offset);
    if (dtype_ == OC_INT32) return at<int32_t>(offset);
    if (dtype_ == OC_INT16) return at<int16_t>(offset);
    if (dtype_ == OC_INT8) return at<int8_t>(offset);
    return at<uint8_t>(offset);
  }

  OC_HOST_DEVICE Bits load_bits(int64_t offset) const {
    if (OC_DTYPE_BYTES(dtype_) == 8) return at<uint64_t>(offset);
    if (OC_DTYPE_BYTES(dtype_) == 4) return at<uint32_t>(offset);
    if (OC_DTYPE_BYTES(dtype_) == 2) return at<uint16_t>(offset);
    return at<uint8_t>(offset);
  }

  OC_HOST_DEVICE void store_bits(int64_t offset, Bits bits) const {
    if (OC_DTYPE_BYTES(dtype_) == 8) {
      at<uint64_t>(offset) = bits;
    } else if (OC_DTYPE_BYTES(dtype_) == 4) {
      at<uint32_t>(offset) = static_cast<uint32_t>(bits);
    } else if (OC_DTYPE_BYTES(dtype_) == 2) {
      at<uint16_t>(offset) = static_cast<uint16_t>(bits);
    } else {
      at<uint8_t>(offset) = static_cast<uint8_t>(bits);
    }
  }

  Layout layout_;
  void* data_;
  oc_dtype dtype_;
  bool flushes_subnormals_;
  bool is_plain_;
};

}  // namespace opconform::kernels
