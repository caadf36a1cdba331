#pragma once

#include "reference/numbers/ball.hpp"

namespace opconform {

/// Whether a device can find the two equal.
bool overlap(Ball x, Ball y);

/// A function made of two pieces that meet at zero, given the value of each.
Ball piece_by_sign(Ball x, Ball below, Ball above);
/// The slope of such a function.
Ball slope_by_sign(Ball x, Ball below, Ball above);
inline Ball abs_slope(Ball x) { return slope_by_sign(x, -1, 1); }

/// NaN propagates, and `high` wins over `low`.
inline Ball clip(Ball x, Ball low, Ball high) { return min(max(x, low), high); }
Ball clip_slope(Ball x, Ball low, Ball high);

/// Applies an exact function that never decreases, such as floor. The result covers every step that
/// the ball reaches.
Ball staircase(double (*step)(double), Ball x);

/// Whether `x` is one of the values of an integer dtype.
bool holds(DType dtype, double x);

/// x / y as an operand of floor or round. It is exact if y is a power of two.
Ball quotient(Ball x, Ball y);

/// x * weight, where a kernel may skip a zero instead of multiplying an infinity by it.
Ball weighted(Ball x, Ball weight);

}  // namespace opconform
