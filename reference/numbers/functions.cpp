#include "reference/numbers/functions.hpp"

#include <boost/math/special_functions/bessel.hpp>

namespace opconform {
namespace {

/// Both Bessel functions have overflowed double well before this.
constexpr double kBesselOverflow = 1000;

// Extended precision keeps the last digit right, and exp(x) finite up to the overflow.
long double magnitude(double x) { return std::abs(x); }

double bessel_i0(double x) {
  if (!(std::abs(x) < kBesselOverflow)) return std::abs(x) * kInfinity;
  return static_cast<double>(boost::math::cyl_bessel_i(0, magnitude(x)));
}

double bessel_i1(double x) {
  if (!(std::abs(x) < kBesselOverflow)) return x * kInfinity;
  return std::copysign(static_cast<double>(boost::math::cyl_bessel_i(1, magnitude(x))), x);
}

}  // namespace

Ball Function::operator()(Ball x) const {
  Ball y(evaluate_(x.value));
  if (x.is_unconstrained()) return unconstrained(y.value);
  if (!x.is_exact()) {
    for (const double end : {evaluate_(x.low()), evaluate_(x.high())}) {
      if (end == y.value || (std::isnan(end) && std::isnan(y.value))) continue;
      if (!std::isfinite(end - y.value)) return unconstrained(y.value);
      y.radius = std::max(y.radius, std::abs(end - y.value));
    }
  }
  if (std::isinf(y.value) && std::isfinite(x.value)) return overflowed(y.value);
  if (!std::isfinite(y.value)) return y;

  const Arithmetic& arithmetic = current_arithmetic;
  const double ulps = arithmetic.precision.figures->at(slot_) + arithmetic.reference_ulps;
  y.radius += std::max({ulps * arithmetic.step.format->ulp(y.reach()), arithmetic.step.underflow,
                        arithmetic.function_floor});
  return y.reach() <= arithmetic.step.overflow_at ? y : unconstrained(y.value);
}

namespace real {
const Function sqrt("sqrt", [](double x) { return std::sqrt(x); });
const Function exp("exp", [](double x) { return std::exp(x); });
const Function expm1("expm1", [](double x) { return std::expm1(x); });
const Function log("log", [](double x) { return std::log(x); });
const Function log1p("log1p", [](double x) { return std::log1p(x); });
const Function atan("atan", [](double x) { return std::atan(x); });
const Function tanh("tanh", [](double x) { return std::tanh(x); });
const Function erf("erf", [](double x) { return std::erf(x); });
const Function i0("i0", bessel_i0);
const Function i1("i1", bessel_i1);
}  // namespace real

}  // namespace opconform
