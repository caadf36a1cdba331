#pragma once

#include <utility>
#include <vector>

#include "text/json_node.hpp"

namespace opconform {

/// No dtype has more special values, so the square of this many elements holds every pair from two
/// inputs.
inline constexpr int64_t kMostSpecialValues = 24;

/// The smallest and largest magnitude that data of a float dtype may have.
std::pair<double, double> magnitude_range(DType dtype, bool whole_range);

/// `x` with its magnitude kept from 2^-30 to 2^30. Zero, infinities and NaN stay as they are.
double nearest_moderate(double x);

/// Whether nearest_moderate leaves all these numbers as they are.
bool are_moderate(const std::vector<Literal>& numbers);

/// NaN, infinities, zeros and extremes; for integers, the limits and those of the float formats.
std::vector<Literal> special_values(DType dtype, bool whole_range);

}  // namespace opconform
