// Exponentials, logarithms, and the circular and hyperbolic functions.
#include <cmath>
#include <numbers>

#include "devices/kernels/steps/elementwise.hpp"

namespace opconform::kernels::elementary_ops {
namespace {

struct Exp {
  OC_SCALAR T value(T x) const { return std::exp(x); }
  OC_SCALAR T derivative(T x) const { return std::exp(x); }
};

struct Exp2 {
  OC_SCALAR T value(T x) const { return std::exp2(x); }
  OC_SCALAR T derivative(T x) const { return std::exp2(x) * T(std::numbers::ln2); }
};

struct Expm1 {
  OC_SCALAR T value(T x) const { return std::expm1(x); }
  OC_SCALAR T derivative(T x) const { return std::exp(x); }
};

struct Log {
  OC_SCALAR T value(T x) const { return std::log(x); }
  OC_SCALAR T derivative(T x) const { return 1 / x; }
};

struct Log2 {
  OC_SCALAR T value(T x) const { return std::log2(x); }
  OC_SCALAR T derivative(T x) const { return T(std::numbers::log2e) / x; }
};

struct Log10 {
  OC_SCALAR T value(T x) const { return std::log10(x); }
  OC_SCALAR T derivative(T x) const { return T(std::numbers::log10e) / x; }
};

struct Log1p {
  OC_SCALAR T value(T x) const { return std::log1p(x); }
  OC_SCALAR T derivative(T x) const { return 1 / (1 + x); }
};

struct Sin {
  OC_SCALAR T value(T x) const { return std::sin(x); }
  OC_SCALAR T derivative(T x) const { return std::cos(x); }
};

struct Cos {
  OC_SCALAR T value(T x) const { return std::cos(x); }
  OC_SCALAR T derivative(T x) const { return -std::sin(x); }
};

struct Tan {
  OC_SCALAR T value(T x) const { return std::tan(x); }
  OC_SCALAR T derivative(T x) const { return 1 + squared(std::tan(x)); }
};

struct Asin {
  OC_SCALAR T value(T x) const { return std::asin(x); }
  OC_SCALAR T derivative(T x) const { return 1 / std::sqrt((1 - x) * (1 + x)); }
};

struct Acos {
  OC_SCALAR T value(T x) const { return std::acos(x); }
  OC_SCALAR T derivative(T x) const { return -Asin().derivative(x); }
};

struct Atan {
  OC_SCALAR T value(T x) const { return std::atan(x); }
  OC_SCALAR T derivative(T x) const { return 1 / (1 + x * x); }
};

struct Sinh {
  OC_SCALAR T value(T x) const { return std::sinh(x); }
  OC_SCALAR T derivative(T x) const { return std::cosh(x); }
};

struct Cosh {
  OC_SCALAR T value(T x) const { return std::cosh(x); }
  OC_SCALAR T derivative(T x) const { return std::sinh(x); }
};

struct Tanh {
  OC_SCALAR T value(T x) const { return std::tanh(x); }
  OC_SCALAR T derivative(T x) const { return 1 - squared(std::tanh(x)); }
};

struct Asinh {
  OC_SCALAR T value(T x) const { return std::asinh(x); }
  OC_SCALAR T derivative(T x) const { return 1 / std::sqrt(1 + x * x); }
};

struct Acosh {
  OC_SCALAR T value(T x) const { return std::acosh(x); }
  OC_SCALAR T derivative(T x) const { return 1 / std::sqrt((x - 1) * (x + 1)); }
};

struct Atanh {
  OC_SCALAR T value(T x) const { return std::atanh(x); }
  OC_SCALAR T derivative(T x) const { return 1 / ((1 - x) * (1 + x)); }
};

const Definitions definitions{
    define<Unary<Exp>>("exp"),     define<Unary<Exp2>>("exp2"),   define<Unary<Expm1>>("expm1"),
    define<Unary<Log>>("log"),     define<Unary<Log2>>("log2"),   define<Unary<Log10>>("log10"),
    define<Unary<Log1p>>("log1p"), define<Unary<Sin>>("sin"),     define<Unary<Cos>>("cos"),
    define<Unary<Tan>>("tan"),     define<Unary<Asin>>("asin"),   define<Unary<Acos>>("acos"),
    define<Unary<Atan>>("atan"),   define<Unary<Sinh>>("sinh"),   define<Unary<Cosh>>("cosh"),
    define<Unary<Tanh>>("tanh"),   define<Unary<Asinh>>("asinh"), define<Unary<Acosh>>("acosh"),
    define<Unary<Atanh>>("atanh"),
};

}  // namespace
}  // namespace opconform::kernels::elementary_ops
