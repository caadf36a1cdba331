// Scalar steps that mean the same for every compute type: integers wrap and NaN propagates.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "devices/kernels/host_device.hpp"

namespace opconform::kernels {

template <class T>
OC_HOST_DEVICE bool is_nan(T x) {
  if constexpr (std::is_integral_v<T>) {
    return false;
  } else {
    return std::isnan(x);
  }
}

template <class T>
OC_HOST_DEVICE T plus(T x, T y) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<uint64_t>(x) + static_cast<uint64_t>(y));
  } else {
    return x + y;
  }
}

template <class T>
OC_HOST_DEVICE T times(T x, T y) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<uint64_t>(x) * static_cast<uint64_t>(y));
  } else {
    return x * y;
  }
}

// Whether x replaces y as the running maximum (exceeds) or minimum (undercuts). NaN replaces any
// number. On a tie, y stays.
template <class T>
OC_HOST_DEVICE bool exceeds(T x, T y) {
  return x > y || (is_nan(x) && !is_nan(y));
}

template <class T>
OC_HOST_DEVICE bool undercuts(T x, T y) {
  return x < y || (is_nan(x) && !is_nan(y));
}

// Minus infinity, or the lowest int64.
template <class T>
OC_HOST_DEVICE T lowest_value() {
  if constexpr (std::is_integral_v<T>) {
    return INT64_MIN;
  } else {
    return -static_cast<T>(INFINITY);
  }
}

}  // namespace opconform::kernels
