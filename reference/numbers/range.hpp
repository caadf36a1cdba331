#pragma once

#include "reference/numbers/ball.hpp"

namespace opconform {

/// Limits that a result keeps however much its steps lose, as a probability stays from 0 to 1.
struct Range {
  double low = -kInfinity;
  double high = kInfinity;
};

inline bool is_relaxed() { return !current_arithmetic.precision.relaxations.empty(); }

/// The part of a finite ball that lies in the range. Cutting a ball moves its centre off the true
/// value, so this is only for relaxed bounds, whose centres nothing reports.
Ball confined(Ball x, Range range);

/// The share of a value that an op's last steps can lose: two exponentials, a logarithm, a division
/// and a few roundings. An op may leave its range by this much.
double loss_of_last_steps();

}  // namespace opconform
