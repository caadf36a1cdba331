#pragma once

#include <functional>

#include "reference/answer.hpp"

namespace opconform {

/// Adds a check that the errors of a result's sums are, taken together, no larger than rounding
/// makes them. One sum of terms with random signs can be far off by chance, but many cannot.
///
/// `typical` gives an element as bounded with kTypicalOfRandomSigns. At most `independent` elements
/// have errors that are independent of one another.
void check_aggregate_error(Answer& answer, size_t result, int64_t independent,
                           const std::function<Ball(int64_t position)>& typical);

}  // namespace opconform
