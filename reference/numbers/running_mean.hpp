#pragma once

#include <algorithm>

#include "reference/numbers/accumulators.hpp"

namespace opconform {

/// The mean under a variance. Welford's updates round at every element, so unlike in a sum, the
/// zeros count.
inline Ball running_mean(const std::vector<Ball>& terms) {
  Ball mean = sum_of(terms).mean(std::ssize(terms));
  if (!mean.is_finite()) return mean;
  const auto count = static_cast<double>(terms.size());
  const auto zeros = std::ranges::count_if(terms, [](Ball term) { return term.is_exactly(0); });
  const double loss = 2 * current_arithmetic.sum.relative * static_cast<double>(zeros) / count;
  for (const Ball term : terms) mean.radius += loss * term.reach();
  return mean;
}

}  // namespace opconform
