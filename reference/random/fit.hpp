// Whether draws have the right distribution. Each test returns what is wrong, as words that follow
// "1,000 draws", or nothing.
#pragma once

#include <optional>

#include "reference/random/sample.hpp"

namespace opconform::draws {

using Complaint = std::optional<std::string>;

/// The op's own counts and moments.
Complaint test_totals(const Sample& sample);

/// The share of the draws below each of many quantiles, and between neighbouring ones.
Complaint test_fit(const Quantiles& quantiles, const Slack& slack);

/// The mean and the spread of all the draws, of consecutive parts, of each lane of a vector, and
/// of each column of rows of this length.
Complaint test_groups(const Quantiles& quantiles, const Slack& slack, int64_t row_length);

/// As in "12.5%".
std::string as_percentage(double share);

}  // namespace opconform::draws
