#include "reference/numbers/logistic.hpp"

#include "reference/numbers/functions.hpp"

namespace opconform {

Ball sigmoid(Ball x) {
  // Each form holds for either sign, so the ball may reach across zero.
  const Ball small = real::exp(x.value < 0 ? x : -x);
  Ball y = (x.value < 0 ? small : 1) / (1 + small);
  // In 1 / (1 + exp(-x)), exp overflows where the result is still a subnormal.
  if (y.is_finite()) y.radius += current_arithmetic.step.format->smallest_normal;
  return y;
}

Ball softplus(Ball x) {
  const Ball y = max(x, 0) + real::log1p(real::exp(-abs(x)));
  // The defining formula is stable too, until exp overflows.
  const Ball direct = real::log1p(real::exp(x));
  return direct.is_finite() ? hull(y, direct) : y;
}

Ball silu(Ball x) { return x * sigmoid(x); }

Ball silu_slope(Ball x) {
  const Ball gate = sigmoid(x);
  return gate * (1 + x * (1 - gate));
}

}  // namespace opconform
