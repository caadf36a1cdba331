// Arithmetic on two inputs that broadcast.
#include <cmath>

#include "devices/kernels/ops/elementwise.hpp"

namespace opconform::kernels {
namespace {

struct Add {
  OC_SCALAR T value(T x, T y) const { return plus(x, y); }
  OC_SCALAR T x_gradient(T g, T, T) const { return g; }
  OC_SCALAR T y_gradient(T g, T, T) const { return g; }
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

struct Maximum {
  OC_SCALAR T value(T x, T y) const { return exceeds(y, x) ? y : x; }
  OC_SCALAR T x_gradient(T g, T x, T y) const { return exceeds(y, x) ? 0 : g; }
  OC_SCALAR T y_gradient(T g, T x, T y) const { return exceeds(y, x) ? g : 0; }
};

const Definitions definitions{
    define<Binary<Add>, kNumbers>("add"),
    define<Binary<Mul>, kNumbers>("mul"),
    define<Binary<Div>>("div"),
    define<Binary<FloorDivide>, kNumbers>("floor_divide"),
    define<Binary<Maximum>, kNumbers>("maximum", kExact),
};

}  // namespace
}  // namespace opconform::kernels
