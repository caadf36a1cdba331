#pragma once

#include <utility>
#include <vector>

#include "text/json_node.hpp"

namespace opconform {

/// No dtype has more, so the square of this many elements crosses those of two inputs.
inline constexpr int64_t kMostSpecialValues = 24;

/// The smallest and largest magnitude that data of a float dtype may have.
std::pair<double, double> magnitude_range(DType dtype, bool whole_range);

/// `x` with its magnitude kept from 2^-30 to 2^30. Zero, infinities and NaN stay as they are.
double nearest_moderate(double x);

/// Whether that changes none of the numbers.
bool are_moderate(const std::vector<Literal>& numbers);

/// NaN, infinities, zeros and extremes; for integers, the limits and those of the float formats.
std::vector<Literal> special_values(DType dtype, bool whole_range);

}  // namespace opconform
