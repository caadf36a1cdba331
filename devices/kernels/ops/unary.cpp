// Elementary and special functions of one input.
#include <cmath>
#include <numbers>

#include "devices/kernels/ops/bessel.hpp"
#include "devices/kernels/ops/elementwise.hpp"

namespace opconform::kernels {
namespace {

struct Abs {
  OC_SCALAR T value(T x) const { return std::fabs(x); }
  OC_HOST_DEVICE int64_t value(int64_t x) const { return x < 0 ? times<int64_t>(x, -1) : x; }
  OC_SCALAR T derivative(T x) const { return static_cast<T>((x > 0) - (x < 0)); }
};

struct Sqrt {
  OC_SCALAR T value(T x) const { return std::sqrt(x); }
  OC_SCALAR T derivative(T x) const { return T{0.5} / std::sqrt(x); }
};

struct Exp {
  OC_SCALAR T value(T x) const { return std::exp(x); }
  OC_SCALAR T derivative(T x) const { return std::exp(x); }
};

struct Log {
  OC_SCALAR T value(T x) const { return std::log(x); }
  OC_SCALAR T derivative(T x) const { return 1 / x; }
};

struct Log1p {
  OC_SCALAR T value(T x) const { return std::log1p(x); }
  OC_SCALAR T derivative(T x) const { return 1 / (1 + x); }
};

struct Atan {
  OC_SCALAR T value(T x) const { return std::atan(x); }
  OC_SCALAR T derivative(T x) const { return 1 / (1 + x * x); }
};

struct Tanh {
  OC_SCALAR T value(T x) const { return std::tanh(x); }
  OC_SCALAR T derivative(T x) const {
    const T y = std::tanh(x);
    return 1 - y * y;
  }
};

struct Erf {
  OC_SCALAR T value(T x) const { return std::erf(x); }
  OC_SCALAR T derivative(T x) const { return 2 * std::numbers::inv_sqrtpi_v<T> * std::exp(-x * x); }
};

struct I0 {
  OC_SCALAR T value(T x) const { return bessel_i(0, x); }
  OC_SCALAR T derivative(T x) const { return bessel_i(1, x); }
};

struct I1 {
  OC_SCALAR T value(T x) const { return bessel_i(1, x); }
  OC_SCALAR T derivative(T x) const {
    if (x * x < kNegligible<T>) return 0.5;
    const T i0 = bessel_i(0, x);
    return std::isinf(i0) ? i0 : i0 - bessel_i(1, x) / x;
  }
};

const Definitions definitions{
    define<Unary<Abs>, kNumbers>("abs", kExact),
    define<Unary<Sqrt>>("sqrt"),
    define<Unary<Exp>>("exp"),
    define<Unary<Log>>("log"),
    define<Unary<Log1p>>("log1p"),
    define<Unary<Atan>>("atan"),
    define<Unary<Tanh>>("tanh"),
    define<Unary<Erf>>("erf"),
    define<Unary<I0>>("i0"),
    define<Unary<I1>>("i1"),
};

}  // namespace
}  // namespace opconform::kernels
