// Extended precision keeps the last digit right, and exp(x) finite up to where i0 overflows.
#include "reference/numbers/special_functions.hpp"

#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <numbers>

#include "reference/numbers/float_format.hpp"

namespace opconform::special {
namespace {

/// Both Bessel functions have overflowed double well before this.
constexpr double kBesselOverflow = 1000;

bool is_gamma_pole(double x) { return x <= 0 && x == std::floor(x); }

long double extended(double x) { return x; }

double bessel(int order, long double magnitude) {
  if (!(magnitude < kBesselOverflow)) return static_cast<double>(magnitude * kInfinity);
  return static_cast<double>(boost::math::cyl_bessel_i(order, magnitude));
}

double scaled_bessel(int order, long double magnitude) {
  if (magnitude < kBesselOverflow) {
    return static_cast<double>(boost::math::cyl_bessel_i(order, magnitude) * std::exp(-magnitude));
  }
  // Hankel's expansion, whose seventh term is below 1e-20 here.
  long double term = 1;
  long double sum = 1;
  for (int k = 1; k < 7; ++k) {
    term *= ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * magnitude);
    sum += term;
  }
  return static_cast<double>(sum / std::sqrt(2 * std::numbers::pi_v<long double> * magnitude));
}

}  // namespace

double erfinv(double x) {
  if (!(std::abs(x) < 1)) return std::abs(x) == 1 ? x * kInfinity : kNaN;
  return std::copysign(static_cast<double>(boost::math::erf_inv(extended(x))), x);
}

double lgamma(double x) {
  int sign = 0;  // std::lgamma would write it to a global.
  return static_cast<double>(lgammal_r(x, &sign));
}

double digamma(double x) {
  if (x == 0) return -1 / x;
  if (is_gamma_pole(x)) return kNaN;
  return std::isfinite(x) ? static_cast<double>(boost::math::digamma(extended(x))) : x;
}

double trigamma(double x) {
  if (is_gamma_pole(x)) return kInfinity;
  return std::isfinite(x) ? static_cast<double>(boost::math::trigamma(extended(x))) : 1 / x;
}

double i0(double x) { return bessel(0, std::abs(x)); }
double i1(double x) { return std::copysign(bessel(1, std::abs(x)), x); }
double i0e(double x) { return scaled_bessel(0, std::abs(x)); }
double i1e(double x) { return std::copysign(scaled_bessel(1, std::abs(x)), x); }

}  // namespace opconform::special
