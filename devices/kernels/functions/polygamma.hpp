// The first two derivatives of lgamma, computed in T: by reflection below zero, by recurrence up
// to kStirlingStart, and from there by Stirling's series.
#pragma once

#include <cmath>
#include <numbers>

#include "devices/kernels/steps/elementwise.hpp"

namespace opconform::kernels {

inline constexpr int kStirlingStart = 12;

// The sum over k of B(2k) / x^2k, each term divided by 2k if `integrated`.
template <class T>
OC_HOST_DEVICE T bernoulli_series(T x, bool integrated) {
  const T numbers[] = {T(1.0 / 6),  T(-1.0 / 30),     T(1.0 / 42), T(-1.0 / 30),
                       T(5.0 / 66), T(-691.0 / 2730), T(7.0 / 6)};
  const T inverse_square = squared(1 / x);
  T sum = 0;
  for (int k = 7; k > 0; --k) {
    sum = (sum + numbers[k - 1] / static_cast<T>(integrated ? 2 * k : 1)) * inverse_square;
  }
  return sum;
}

// pi * x minus the nearest multiple of pi. Subtracting before multiplying is exact.
template <class T>
OC_HOST_DEVICE T reduced_angle(T x) {
  return T(std::numbers::pi) * (x - std::rint(x));
}

template <class T>
OC_HOST_DEVICE int steps_to_stirling(T x) {
  return x < kStirlingStart ? kStirlingStart - static_cast<int>(x) : 0;
}

template <class T>
OC_HOST_DEVICE T digamma(T x) {
  if (x == 0) return -1 / x;
  if (x < 0 && x == std::rint(x)) return static_cast<T>(NAN);
  const T positive = x < 0 ? 1 - x : x;
  int steps = steps_to_stirling(positive);
  const T far = positive + steps;
  T sum = std::log(far) - (T{0.5} / far + bernoulli_series(far, true));
  while (steps-- > 0) sum -= 1 / (positive + steps);
  return x < 0 ? sum - T(std::numbers::pi) / std::tan(reduced_angle(x)) : sum;
}

template <class T>
OC_HOST_DEVICE T trigamma(T x) {
  const T positive = x < 0 ? 1 - x : x;
  int steps = steps_to_stirling(positive);
  const T far = positive + steps;
  T sum = (1 + (T{0.5} / far + bernoulli_series(far, false))) / far;
  while (steps-- > 0) sum += 1 / squared(positive + steps);
  return x < 0 ? squared(T(std::numbers::pi) / std::sin(reduced_angle(x))) - sum : sum;
}

}  // namespace opconform::kernels
