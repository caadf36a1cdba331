#include "reference/numbers/logistic.hpp"

#include "reference/numbers/declared_accuracy.hpp"
#include "reference/numbers/functions.hpp"

namespace opconform {
namespace {

Ball softplus_tail(Ball x) { return real::log1p(real::exp(-abs(x))); }

Ball softplus_from(Ball x, Ball tail) {
  const Ball y = max(x, 0) + tail;
  // The defining formula is stable too, until exp overflows.
  const Ball direct = x.value <= 0 ? tail : real::log1p(real::exp(x));
  return as_declared(Activation::softplus, x, direct.is_finite() ? hull(y, direct) : y);
}

}  // namespace

Ball sigmoid(Ball x) {
  // Each form holds for either sign, so the ball may reach across zero.
  const Ball small = real::exp(x.value < 0 ? x : -x);
  Ball y = (x.value < 0 ? small : 1) / (1 + small);
  // In 1 / (1 + exp(-x)), exp overflows where the result is still a subnormal.
  if (y.is_finite()) y.radius += current_arithmetic.step.format->smallest_normal;
  return as_declared(Activation::sigmoid, x, y);
}

Ball softplus(Ball x) { return softplus_from(x, softplus_tail(x)); }

SoftplusPair::SoftplusPair(Ball x)
    : tail(softplus_tail(x)), of_x(softplus_from(x, tail)), of_minus_x(softplus_from(-x, tail)) {}

Ball silu(Ball x) { return as_declared(Activation::silu, x, x * sigmoid(x)); }

Ball silu_slope(Ball x, Ball gate) { return gate * (1 + x * (1 - gate)); }

}  // namespace opconform
