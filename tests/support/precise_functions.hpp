// High-precision versions of the functions that MPFR lacks, or spells differently.
#pragma once

#include <cmath>

#include "support/precise.hpp"

namespace opconform::test {

inline Precise precise_pi() { return 4 * Precise(1).apply(mpfr_atan); }

inline Precise logistic(const Precise& x) { return 1 / (1 + (x * -1).apply(mpfr_exp)); }

inline Precise log_one_plus_exp(const Precise& x) {
  return x.rounded() > 1e6 ? x : x.apply(mpfr_exp).apply(mpfr_log1p);
}

inline Precise ramp(const Precise& x) {
  return (x / 6 + 0.5).apply(mpfr_max, 0).apply(mpfr_min, 1);
}

inline Precise log_gamma(const Precise& x) {
  return x.apply([](mpfr_ptr y, mpfr_srcptr argument, mpfr_rnd_t rounding) {
    int sign = 0;
    return mpfr_lgamma(y, &sign, argument, rounding);
  });
}

/// Newton's method rises to the root from below, as erf is concave there.
inline Precise inverse_erf(const Precise& x) {
  const Precise magnitude = x.apply(mpfr_abs);
  Precise y = 0;
  for (Precise step = 1; step.rounded() > 1e-30 * y.rounded(); y = y + step) {
    step = (magnitude - y.apply(mpfr_erf)) * (y * y).apply(mpfr_exp) *
           precise_pi().apply(mpfr_sqrt) / 2;
  }
  return y.apply(mpfr_copysign, x);
}

/// The power series of the modified Bessel functions has no cancellation.
inline Precise bessel_series(int order, const Precise& x) {
  Precise term = order == 0 ? Precise(1) : x / 2;
  Precise sum = term;
  for (int k = 1; k < 40 + std::abs(x.rounded()); ++k) {
    term = term * x * x / (4.0 * k * (k + order));
    sum = sum + term;
  }
  return sum;
}

/// Where the series is too long: the integral of exp(x (cos t - 1)) cos(order t) / pi from 0 to pi,
/// by the trapezoidal rule. The integrand is a narrow bell, for which that converges very fast.
inline Precise scaled_bessel(int order, const Precise& x) {
  const Precise magnitude = x.apply(mpfr_abs);
  if (magnitude.rounded() < 100) return bessel_series(order, x) / magnitude.apply(mpfr_exp);
  const Precise step = 0.5 / magnitude.apply(mpfr_sqrt);
  Precise sum = 0.5;
  for (int k = 1; k < 30; ++k) {
    const Precise sine = (k * step / 2).apply(mpfr_sin);
    sum = sum + (-2 * magnitude * sine * sine).apply(mpfr_exp) * (order * k * step).apply(mpfr_cos);
  }
  return sum * step / precise_pi() * (order == 1 && x.rounded() < 0 ? -1 : 1);
}

}  // namespace opconform::test
