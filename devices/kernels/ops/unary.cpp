// Signs, roundings and powers of one input.
#include <cmath>

#include "devices/kernels/steps/elementwise.hpp"

namespace opconform::kernels::unary_ops {
namespace {

struct Abs {
  OC_SCALAR T value(T x) const { return std::fabs(x); }
  OC_HOST_DEVICE int64_t value(int64_t x) const { return x < 0 ? times<int64_t>(x, -1) : x; }
  OC_SCALAR T derivative(T x) const { return sign_of(x); }
};

struct Neg {
  OC_SCALAR T value(T x) const { return -x; }
  OC_HOST_DEVICE int64_t value(int64_t x) const { return times<int64_t>(x, -1); }
  OC_SCALAR T derivative(T) const { return -1; }
};

struct Sign {
  OC_SCALAR T value(T x) const { return is_nan(x) ? x : sign_of(x); }
  OC_SCALAR T derivative(T) const { return 0; }
};

// Leaves integers as they are.
template <class ToWhole>
struct Rounding {
  OC_SCALAR T value(T x) const { return ToWhole().of(x); }
  OC_HOST_DEVICE int64_t value(int64_t x) const { return x; }
  OC_SCALAR T derivative(T) const { return 0; }
};

struct Floor {
  OC_SCALAR T of(T x) const { return std::floor(x); }
};

struct Ceil {
  OC_SCALAR T of(T x) const { return std::ceil(x); }
};

struct Round {
  OC_SCALAR T of(T x) const { return std::rint(x); }
};

struct Trunc {
  OC_SCALAR T of(T x) const { return std::trunc(x); }
};

struct Square {
  OC_SCALAR T value(T x) const { return times(x, x); }
  OC_SCALAR T derivative(T x) const { return 2 * x; }
};

struct Reciprocal {
  OC_SCALAR T value(T x) const { return 1 / x; }
  OC_SCALAR T derivative(T x) const { return -1 / (x * x); }
};

struct Sqrt {
  OC_SCALAR T value(T x) const { return std::sqrt(x); }
  OC_SCALAR T derivative(T x) const { return T{0.5} / std::sqrt(x); }
};

struct Rsqrt {
  OC_SCALAR T value(T x) const { return 1 / std::sqrt(x); }
  OC_SCALAR T derivative(T x) const { return T{-0.5} / (x * std::sqrt(x)); }
};

struct Cbrt {
  OC_SCALAR T value(T x) const { return std::cbrt(x); }
  OC_SCALAR T derivative(T x) const { return std::cbrt(x) / (3 * x); }
};

const Definitions definitions{
    define<Unary<Abs>, kNumbers>("abs", kExact),
    define<Unary<Neg>, kNumbers>("neg", kExact),
    define<Unary<Sign>, kNumbers>("sign", kExact),
    define<Unary<Rounding<Floor>>, kNumbers>("floor", kExact),
    define<Unary<Rounding<Ceil>>, kNumbers>("ceil", kExact),
    define<Unary<Rounding<Round>>, kNumbers>("round", kExact),
    define<Unary<Rounding<Trunc>>, kNumbers>("trunc", kExact),
    define<Unary<Square>, kNumbers>("square"),
    define<Unary<Reciprocal>>("reciprocal"),
    define<Unary<Sqrt>>("sqrt"),
    define<Unary<Rsqrt>>("rsqrt"),
    define<Unary<Cbrt>>("cbrt"),
};

}  // namespace
}  // namespace opconform::kernels::unary_ops
