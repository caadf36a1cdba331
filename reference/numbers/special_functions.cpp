#include "reference/numbers/special_functions.hpp"

#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <numbers>

#include "reference/numbers/arithmetic.hpp"

namespace opconform::special {
namespace {

namespace policies = boost::math::policies;
using KeepDouble = policies::policy<policies::promote_double<false>,
                                    policies::overflow_error<policies::ignore_error>>;

/// Both Bessel functions have overflowed double well before this.
constexpr double kBesselOverflow = 1000;
/// Up to here they and exp(-x) are normal doubles.
constexpr double kBesselInDouble = 700;

/// Extended precision keeps the last digit right. It is several times slower, and a device that is
/// narrower than double cannot tell.
template <class Formula>
double precisely_enough(double x, Formula formula) {
  const Precision& precision = current_arithmetic.precision;
  if (is_float(precision.storage) && precision.storage != DType::float64) return formula(x);
  return static_cast<double>(formula(static_cast<long double>(x)));
}

template <class Formula>
double of_bessel_argument(double magnitude, Formula formula) {
  if (magnitude < kBesselInDouble) return precisely_enough(magnitude, formula);
  return static_cast<double>(formula(static_cast<long double>(magnitude)));
}

bool is_gamma_pole(double x) { return x <= 0 && x == std::floor(x); }

double bessel(int order, double magnitude) {
  if (!(magnitude < kBesselOverflow)) return magnitude * kInfinity;
  return of_bessel_argument(
      magnitude, [=](auto x) { return boost::math::cyl_bessel_i(order, x, KeepDouble()); });
}

double scaled_bessel(int order, double magnitude) {
  if (magnitude < kBesselOverflow) {
    return of_bessel_argument(magnitude, [=](auto x) {
      return boost::math::cyl_bessel_i(order, x, KeepDouble()) * std::exp(-x);
    });
  }
  // Hankel's expansion, whose seventh term is below 1e-20 here.
  return precisely_enough(magnitude, [=]<class Real>(Real x) {
    Real term = 1;
    Real sum = 1;
    for (int k = 1; k < 7; ++k) {
      term *= ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * x);
      sum += term;
    }
    return sum / std::sqrt(2 * std::numbers::pi_v<Real> * x);
  });
}

// std::lgamma would write the sign to a global.
double log_gamma(double x, int sign = 0) { return lgamma_r(x, &sign); }
long double log_gamma(long double x, int sign = 0) { return lgammal_r(x, &sign); }

}  // namespace

double cbrt(double x) {
  return precisely_enough(x, [](auto x) { return std::cbrt(x); });
}

double acosh(double x) {
  return precisely_enough(x, [](auto x) { return std::acosh(x); });
}

double erfc(double x) {
  return precisely_enough(x, [](auto x) { return std::erfc(x); });
}

double erfinv(double x) {
  if (!(std::abs(x) < 1)) return std::abs(x) == 1 ? x * kInfinity : kNaN;
  return std::copysign(
      precisely_enough(x, [](auto x) { return boost::math::erf_inv(x, KeepDouble()); }), x);
}

double lgamma(double x) {
  return precisely_enough(x, [](auto x) { return log_gamma(x); });
}

double digamma(double x) {
  if (x == 0) return -1 / x;
  if (is_gamma_pole(x)) return kNaN;
  if (!std::isfinite(x)) return x;
  return precisely_enough(x, [](auto x) { return boost::math::digamma(x, KeepDouble()); });
}

double trigamma(double x) {
  if (is_gamma_pole(x)) return kInfinity;
  if (!std::isfinite(x)) return 1 / x;
  return precisely_enough(x, [](auto x) { return boost::math::trigamma(x, KeepDouble()); });
}

double i0(double x) { return bessel(0, std::abs(x)); }
double i1(double x) { return std::copysign(bessel(1, std::abs(x)), x); }
double i0e(double x) { return scaled_bessel(0, std::abs(x)); }
double i1e(double x) { return std::copysign(scaled_bessel(1, std::abs(x)), x); }

}  // namespace opconform::special
