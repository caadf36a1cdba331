// Reading and writing an array's elements by row-major position. This is the only place where
// ops meet dtypes and strides, so an op is compiled once per compute type, not per dtype.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "devices/kernels/array.hpp"
#include "devices/kernels/divisor.hpp"
#include "devices/kernels/dtype_table.hpp"
#include "devices/kernels/dtypes.hpp"
#include "devices/kernels/host_device.hpp"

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
#ifdef __CUDA_ARCH__
#pragma unroll 1  // Most arrays have one or two axes left after merging.
#endif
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
  explicit Elements(const Array& array);

  OC_HOST_DEVICE OC_ALWAYS_INLINE T operator[](int64_t position) const {
    return is_plain_ ? at<T>(position) : decoded(position);
  }

  OC_HOST_DEVICE OC_OUT_OF_LINE void store(int64_t position, T value) const {
    const int64_t offset = layout_.offset(position);
    with_codec_for<T>(dtype_, [&](auto codec) {
      at<typename decltype(codec)::Stored>(offset) = codec.encode(value);
    });
  }

  const Layout& layout() const { return layout_; }
  void* data() const { return data_; }
  oc_dtype dtype() const { return dtype_; }
  bool flushes_subnormals() const { return flushes_subnormals_; }
  // Whether data() is a dense C array of T, which needs no conversion.
  bool is_plain() const { return is_plain_; }

 private:
  template <class Stored>
  OC_HOST_DEVICE Stored& at(int64_t offset) const {
    return static_cast<Stored*>(data_)[offset];
  }

  // On a GPU, this and `store` are out of line. Otherwise the index arithmetic and the codecs would
  // be most of the code of each of several hundred kernels.
  OC_HOST_DEVICE OC_INLINE_ON_HOST T decoded(int64_t position) const {
    const int64_t offset = layout_.offset(position);
    T value = 0;
    with_codec_for<T>(dtype_, [&](auto codec) {
      value = codec.decode(at<typename decltype(codec)::Stored>(offset));
    });
    if constexpr (std::is_same_v<T, float>) {
      if (flushes_subnormals_) return flush_subnormal(value);
    }
    return value;
  }

  Layout layout_;
  void* data_;
  oc_dtype dtype_;
  bool flushes_subnormals_;
  bool is_plain_;
};

}  // namespace opconform::kernels
