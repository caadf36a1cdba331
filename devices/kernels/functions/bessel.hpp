// Modified Bessel functions of the first kind, computed in T and finite wherever the true value is.
#pragma once

#include <cfloat>
#include <cmath>
#include <type_traits>

#include "devices/kernels/host_device.hpp"

namespace opconform::kernels {

template <class T>
inline constexpr T kNegligible = std::is_same_v<T, float> ? FLT_EPSILON / 8 : DBL_EPSILON / 8;

template <class T>
inline constexpr T kBesselCrossover = std::is_same_v<T, float> ? 10 : 20;

// The sum over k of (x/2)^(2k + order) / (k! (k + order)!).
template <class T>
OC_HOST_DEVICE T bessel_power_series(int order, T x) {
  const T half = x / 2;
  const T square = half * half;
  T term = 1;
  T sum = 1;
  T slope = 0;  // Of the sum, with respect to `square`.
  for (int k = 1; term > sum * kNegligible<T>; ++k) {
    slope += term / static_cast<T>(k + order);
    term = term * square / static_cast<T>(k * (k + order));
    sum += term;
  }
  // The k-th term magnifies the rounding of `square` k times, so take that back out.
  sum += slope * std::fma(half, half, -square);
  return order == 0 ? sum : x * (sum / 2);
}

// Hankel's expansion of exp(-x) times the function, for large x. The series diverges, but not
// before its terms are negligible.
template <class T>
OC_HOST_DEVICE T bessel_asymptotic(int order, T x) {
  T term = 1;
  T tail = 0;
  for (int k = 1; std::fabs(term) > kNegligible<T>; ++k) {
    term *= static_cast<T>((2 * k - 1) * (2 * k - 1) - 4 * order) / (static_cast<T>(8 * k) * x);
    tail += term;
  }
  return (1 + tail) * static_cast<T>(0.3989422804014326779) / std::sqrt(x);  // 1 / sqrt(2 pi)
}

// `order` is 0 or 1.
template <class T>
OC_HOST_DEVICE T bessel_i(int order, T x) {
  if (std::isnan(x)) return x;
  const T magnitude = std::fabs(x);
  T value = static_cast<T>(INFINITY);
  if (magnitude < kBesselCrossover<T>) {
    value = bessel_power_series(order, magnitude);
  } else if (magnitude < 1000) {
    const T root = std::exp(magnitude / 2);  // exp(x) overflows before the result does.
    value = root * bessel_asymptotic(order, magnitude) * root;
  }
  return order == 0 ? value : std::copysign(value, x);
}

// exp(-|x|) times bessel_i.
template <class T>
OC_HOST_DEVICE T scaled_bessel_i(int order, T x) {
  const T magnitude = std::fabs(x);
  const T value = magnitude < kBesselCrossover<T>
                      ? bessel_power_series(order, magnitude) * std::exp(-magnitude)
                      : bessel_asymptotic(order, magnitude);
  return order == 0 ? value : std::copysign(value, x);
}

}  // namespace opconform::kernels
