// Whether draws are independent of one another.
#pragma once

#include "reference/random/fit.hpp"
#include "reference/shape.hpp"

namespace opconform::draws {

/// Whether draws at some distance are alike, or unlike, too often. The distances are the short
/// ones, those of tiles and counters, and the strides of the shape that the draws fill.
Complaint test_lags(const Quantiles& quantiles, const Slack& slack, const Shape& shape);

/// Whether a stretch of draws repeats an earlier one, at any distance.
Complaint test_repeats(const Sample& sample);

}  // namespace opconform::draws
