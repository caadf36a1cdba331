// An array's elements as one number type, for code that does not care about speed.
#pragma once

#include <opconform/call.hpp>

#include "devices/kernels/dtypes.hpp"
#include "devices/kernels/elements.hpp"

namespace opconform::faulty {

using kernels::Array;

// Holds every int64 and every double.
using Number = long double;

inline Array array_of(const Tensor& tensor) { return Array::over(tensor.data(), tensor); }

// By row-major position. Of any dtype of whole bytes. Borrows the array's memory.
class Numbers {
 public:
  explicit Numbers(const Array& array)
      : size_(array.size()),
        compute_(kernels::compute_dtype(array.dtype)),
        floats_(array),
        doubles_(array),
        integers_(array) {}
  explicit Numbers(const Tensor& tensor) : Numbers(array_of(tensor)) {}

  int64_t size() const { return size_; }

  Number operator[](int64_t i) const {
    if (compute_ == OC_FLOAT32) return floats_[i];
    return compute_ == OC_FLOAT64 ? Number{doubles_[i]} : static_cast<Number>(integers_[i]);
  }

  void set(int64_t i, Number value) const {
    if (compute_ == OC_FLOAT32) return floats_.store(i, static_cast<float>(value));
    if (compute_ == OC_FLOAT64) return doubles_.store(i, static_cast<double>(value));
    integers_.store(i, static_cast<int64_t>(value));
  }

  // Sets each element to change(position, element).
  template <class Change>
  void update(Change change) const {
    for (int64_t i = 0; i < size_; ++i) set(i, change(i, (*this)[i]));
  }

 private:
  int64_t size_;
  oc_dtype compute_;
  kernels::Elements<float> floats_;
  kernels::Elements<double> doubles_;
  kernels::Elements<int64_t> integers_;
};

// `value` with only its leading `bits` significant bits.
inline Number truncated(Number value, int bits) {
  if (value == 0 || !std::isfinite(value)) return value;
  const int shift = bits - 1 - std::ilogb(value);
  return std::ldexp(std::trunc(std::ldexp(value, shift)), -shift);
}

}  // namespace opconform::faulty
