#pragma once

#include "reference/numbers/ball.hpp"

namespace opconform {

Ball sigmoid(Ball x);
/// log(1 + exp(x)).
Ball softplus(Ball x);
/// softplus(x), softplus(-x) and the term log(1 + exp(-|x|)) that they share.
struct SoftplusPair {
  Ball tail;
  Ball of_x;
  Ball of_minus_x;

  explicit SoftplusPair(Ball x);
};
/// x * sigmoid(x).
Ball silu(Ball x);
/// The derivative of silu, given gate = sigmoid(x).
Ball silu_slope(Ball x, Ball gate);

}  // namespace opconform
