#pragma once

#include "reference/families/contraction.hpp"

// A matrix unit aligns a few exact products to the largest of their exponents, and cuts off what
// lies 23 or more bits below it. A subnormal factor keeps its format's least exponent, so its
// product may stand far below its own exponent, and push out bits that a plain sum would keep.
namespace opconform {

/// Widens the factors whose `stored` value is subnormal by what that can cost a sum.
std::vector<Ball> allowing_for_subnormals(std::vector<Ball> factors,
                                          const std::vector<Ball>& stored);

/// The same cost, for each sum of a contraction. This leaves the factors exact, so that their sums
/// stay fast. Empty if no factor is subnormal.
std::vector<double> losses_to_subnormals(const Contraction& definition, const Call& call,
                                         const Shape& output);

}  // namespace opconform
