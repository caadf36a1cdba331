// Arithmetic on two inputs that broadcast.
#include <cmath>

#include "devices/kernels/functions/logistic.hpp"
#include "devices/kernels/steps/elementwise.hpp"

namespace opconform::kernels::binary_ops {
namespace {

struct Add {
  OC_SCALAR T value(T x, T y) const { return plus(x, y); }
  OC_SCALAR T x_gradient(T g, T, T) const { return g; }
  OC_SCALAR T y_gradient(T g, T, T) const { return g; }
};

struct Sub {
  OC_SCALAR T value(T x, T y) const { return x - y; }
  OC_HOST_DEVICE int64_t value(int64_t x, int64_t y) const {
    return plus(x, times<int64_t>(y, -1));
  }
  OC_SCALAR T x_gradient(T g, T, T) const { return g; }
  OC_SCALAR T y_gradient(T g, T, T) const { return -g; }
};

struct Mul {
  OC_SCALAR T value(T x, T y) const { return times(x, y); }
  OC_SCALAR T x_gradient(T g, T, T y) const { return g * y; }
  OC_SCALAR T y_gradient(T g, T x, T) const { return g * x; }
};

struct Div {
  OC_SCALAR T value(T x, T y) const { return x / y; }
  OC_SCALAR T x_gradient(T g, T, T y) const { return g / y; }
  OC_SCALAR T y_gradient(T g, T x, T y) const { return -g * (x / y / y); }
};

struct FloorDivide {
  OC_SCALAR T value(T x, T y) const {
    const T quotient = x / y;
    // A negative quotient that underflowed still floors to -1.
    if (quotient == 0 && x != 0 && std::signbit(quotient)) return -1;
    return std::floor(quotient);
  }
  OC_HOST_DEVICE int64_t value(int64_t x, int64_t y) const {
    if (y == 0 || y == -1) return times(x, y);  // These divisions could trap.
    return x / y - (x % y != 0 && (x < 0) != (y < 0) ? 1 : 0);
  }
  OC_SCALAR T x_gradient(T, T, T) const { return 0; }
  OC_SCALAR T y_gradient(T, T, T) const { return 0; }
};

struct Fmod {
  OC_SCALAR T value(T x, T y) const { return std::fmod(x, y); }
  OC_HOST_DEVICE int64_t value(int64_t x, int64_t y) const {
    return y == 0 || y == -1 ? 0 : x % y;  // These divisions could trap.
  }
  OC_SCALAR T x_gradient(T g, T, T) const { return g; }
  OC_SCALAR T y_gradient(T g, T x, T y) const { return -g * std::trunc(x / y); }
};

struct Remainder {
  OC_SCALAR T value(T x, T y) const {
    const T rest = Fmod().value(x, y);
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
  }
  OC_SCALAR T x_gradient(T g, T, T) const { return g; }
  OC_SCALAR T y_gradient(T g, T x, T y) const { return -g * std::floor(x / y); }
};

struct Pow {
  OC_SCALAR T value(T x, T y) const { return std::pow(x, y); }
  OC_HOST_DEVICE int64_t value(int64_t x, int64_t y) const {
    if (y < 0) return x == 1 || x == -1 ? (y % 2 == 0 ? 1 : x) : 0;
    int64_t power = 1;
    for (; y > 0; y /= 2, x = times(x, x)) {
      if (y % 2 != 0) power = times(power, x);
    }
    return power;
  }
  OC_SCALAR T x_gradient(T g, T x, T y) const { return y == 0 ? 0 : g * y * std::pow(x, y - 1); }
  OC_SCALAR T y_gradient(T g, T x, T y) const {
    return x == 0 && y >= 0 ? 0 : g * std::pow(x, y) * std::log(x);
  }
};

struct Maximum {
  OC_SCALAR T value(T x, T y) const { return exceeds(y, x) ? y : x; }
  OC_SCALAR T x_gradient(T g, T x, T y) const { return exceeds(y, x) ? 0 : g; }
  OC_SCALAR T y_gradient(T g, T x, T y) const { return exceeds(y, x) ? g : 0; }
};

struct Minimum {
  OC_SCALAR T value(T x, T y) const { return undercuts(y, x) ? y : x; }
  OC_SCALAR T x_gradient(T g, T x, T y) const { return undercuts(y, x) ? 0 : g; }
  OC_SCALAR T y_gradient(T g, T x, T y) const { return undercuts(y, x) ? g : 0; }
};

struct Atan2 {
  OC_SCALAR T value(T x, T y) const { return std::atan2(x, y); }
  OC_SCALAR T x_gradient(T g, T x, T y) const { return g * y / (x * x + y * y); }
  OC_SCALAR T y_gradient(T g, T x, T y) const { return -g * x / (x * x + y * y); }
};

struct Hypot {
  OC_SCALAR T value(T x, T y) const { return std::hypot(x, y); }
  OC_SCALAR T x_gradient(T g, T x, T y) const { return g * (x / std::hypot(x, y)); }
  OC_SCALAR T y_gradient(T g, T x, T y) const { return g * (y / std::hypot(x, y)); }
};

struct Copysign {
  OC_SCALAR T value(T x, T y) const { return std::copysign(x, y); }
  OC_SCALAR T x_gradient(T g, T x, T y) const { return g * sign_of(std::signbit(y) ? -x : x); }
  OC_SCALAR T y_gradient(T, T, T) const { return 0; }
};

struct Logaddexp {
  OC_SCALAR T value(T x, T y) const {
    const T gap = x == y ? 0 : std::fabs(x - y);  // inf - inf would be NaN.
    return Maximum().value(x, y) + std::log1p(std::exp(-gap));
  }
  OC_SCALAR T x_gradient(T g, T x, T y) const { return g * Sigmoid().value(x - y); }
  OC_SCALAR T y_gradient(T g, T x, T y) const { return g * Sigmoid().value(y - x); }
};

const Definitions definitions{
    also_in(kWideUnsigned, define<Binary<Add>, kNumbers>("add")),
    also_in(kWideUnsigned, define<Binary<Sub>, kNumbers>("sub")),
    also_in(kWideUnsigned, define<Binary<Mul>, kNumbers>("mul")),
    define<Binary<Div>>("div"),
    define<Binary<FloorDivide>, kNumbers>("floor_divide"),
    define<Binary<Fmod>, kNumbers>("fmod", kExact),
    define<Binary<Remainder>, kNumbers>("remainder"),
    define<Binary<Pow>, kNumbers>("pow"),
    define<Binary<Maximum>, kNumbers>("maximum", kExact),
    define<Binary<Minimum>, kNumbers>("minimum", kExact),
    define<Binary<Atan2>>("atan2"),
    define<Binary<Hypot>>("hypot"),
    define<Binary<Copysign>>("copysign", kExact),
    define<Binary<Logaddexp>>("logaddexp"),
};

}  // namespace
}  // namespace opconform::kernels::binary_ops
