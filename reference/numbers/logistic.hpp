#pragma once

#include "reference/numbers/ball.hpp"

namespace opconform {

Ball sigmoid(Ball x);
/// log(1 + exp(x)).
Ball softplus(Ball x);
/// x * sigmoid(x).
Ball silu(Ball x);
Ball silu_slope(Ball x);

}  // namespace opconform
