// The logistic function and its relatives, in forms that do not overflow on the way.
#pragma once

#include <cmath>

#include "devices/kernels/steps/elementwise.hpp"

namespace opconform::kernels {

// x * gate, except that a gate of 0 gives -0 even for an infinite x.
OC_SCALAR T gated(T x, T gate) { return gate == 0 ? -T{0} : x * gate; }

struct Sigmoid {
  OC_SCALAR T value(T x) const {
    const T decay = std::exp(-std::fabs(x));
    return (x < 0 ? decay : 1) / (1 + decay);
  }
  OC_SCALAR T derivative(T x) const {
    const T decay = std::exp(-std::fabs(x));
    return decay / ((1 + decay) * (1 + decay));
  }
};

struct Softplus {
  OC_SCALAR T value(T x) const { return (x < 0 ? 0 : x) + std::log1p(std::exp(-std::fabs(x))); }
  OC_SCALAR T derivative(T x) const { return Sigmoid().value(x); }
};

struct Silu {
  OC_SCALAR T value(T x) const { return gated(x, Sigmoid().value(x)); }
  OC_SCALAR T derivative(T x) const { return Sigmoid().value(x) + x * Sigmoid().derivative(x); }
};

}  // namespace opconform::kernels
