// Error, gamma and Bessel functions.
#include <cmath>
#include <numbers>

#include "devices/kernels/functions/bessel.hpp"
#include "devices/kernels/functions/polygamma.hpp"
#include "devices/kernels/steps/elementwise.hpp"

namespace opconform::kernels::special_ops {
namespace {

struct Erf {
  OC_SCALAR T value(T x) const { return std::erf(x); }
  OC_SCALAR T derivative(T x) const { return 2 * std::numbers::inv_sqrtpi_v<T> * std::exp(-x * x); }
};

struct Erfc {
  OC_SCALAR T value(T x) const { return std::erfc(x); }
  OC_SCALAR T derivative(T x) const { return -Erf().derivative(x); }
};

struct Erfinv {
  // Halley's method, from Winitzki's approximation, which has two digits right.
  OC_SCALAR T value(T x) const {
    const T magnitude = std::fabs(x);
    if (!(magnitude < 1)) return x * static_cast<T>(magnitude == 1 ? INFINITY : NAN);
    const T logarithm = std::log1p(-magnitude) + std::log1p(magnitude);
    const T middle = T(2 * std::numbers::inv_pi / 0.147) + logarithm / 2;
    T y = std::sqrt(std::fabs(std::sqrt(middle * middle - logarithm / T(0.147)) - middle));
    for (int step = 0; step < 4; ++step) {
      const T excess = magnitude < T{0.5} ? std::erf(y) - magnitude : 1 - magnitude - std::erfc(y);
      y -= excess / (Erf().derivative(y) + y * excess);
    }
    return std::copysign(y, x);
  }
  OC_SCALAR T derivative(T x) const { return 1 / Erf().derivative(value(x)); }
};

struct Lgamma {
  OC_SCALAR T value(T x) const { return std::lgamma(x); }
  OC_SCALAR T derivative(T x) const { return digamma(x); }
};

struct Digamma {
  OC_SCALAR T value(T x) const { return digamma(x); }
  OC_SCALAR T derivative(T x) const { return trigamma(x); }
};

struct I0 {
  OC_SCALAR T value(T x) const { return bessel_i(0, x); }
  OC_SCALAR T derivative(T x) const { return bessel_i(1, x); }
};

struct I0e {
  OC_SCALAR T value(T x) const { return scaled_bessel_i(0, x); }
  OC_SCALAR T derivative(T x) const { return scaled_bessel_i(1, x) - sign_of(x) * value(x); }
};

struct I1 {
  OC_SCALAR T value(T x) const { return bessel_i(1, x); }
  OC_SCALAR T derivative(T x) const {
    if (x * x < kNegligible<T>) return 0.5;
    const T i0 = bessel_i(0, x);
    return std::isinf(i0) ? i0 : i0 - bessel_i(1, x) / x;
  }
};

struct I1e {
  OC_SCALAR T value(T x) const { return scaled_bessel_i(1, x); }
  OC_SCALAR T derivative(T x) const {
    if (std::fabs(x) < kNegligible<T>) return 0.5;
    return scaled_bessel_i(0, x) - value(x) * (sign_of(x) + 1 / x);
  }
};

const Definitions definitions{
    define<Unary<Erf>>("erf"),         define<Unary<Erfc>>("erfc"),
    define<Unary<Erfinv>>("erfinv"),   define<Unary<Lgamma>>("lgamma"),
    define<Unary<Digamma>>("digamma"), define<Unary<I0>>("i0"),
    define<Unary<I0e>>("i0e"),         define<Unary<I1>>("i1"),
    define<Unary<I1e>>("i1e"),
};

}  // namespace
}  // namespace opconform::kernels::special_ops
