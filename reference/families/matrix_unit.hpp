// How the hardware that multiplies matrices reads its factors.
#pragma once

#include <vector>

#include "reference/numbers/ball.hpp"

namespace opconform {

/// Widens each factor by what the current relaxations may cut from it.
std::vector<Ball> as_factor(std::vector<Ball> operand);

/// Widens the factors whose `stored` value is subnormal by what that can cost a sum.
///
/// A matrix unit aligns a few exact products to the largest of their exponents, and cuts off what
/// lies 23 or more bits below it. A subnormal factor keeps its format's least exponent, so its
/// product may stand far below its own exponent, and push out bits that a plain sum would keep.
std::vector<Ball> allowing_for_subnormals(std::vector<Ball> factors,
                                          const std::vector<Ball>& stored);

/// A stored operand, with both of the above.
inline std::vector<Ball> as_stored_factor(const std::vector<Ball>& stored) {
  return allowing_for_subnormals(as_factor(stored), stored);
}

}  // namespace opconform
