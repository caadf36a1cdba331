#pragma once

#include "reference/numbers/accumulators.hpp"

namespace opconform {

/// The mean that a variance is taken around. Welford's updates round at every element, so zeros add
/// error here although they add none to a sum.
inline Ball running_mean(const std::vector<Ball>& terms) {
  const Sum<> sum = sum_of(terms);
  Ball mean = sum.mean(std::ssize(terms));
  const int64_t zeros = std::ssize(terms) - sum.terms();
  if (!mean.is_finite() || zeros == 0) return mean;
  const auto count = static_cast<double>(terms.size());
  const double loss = 2 * current_arithmetic.sum.relative * static_cast<double>(zeros) / count;
  for (const Ball term : terms) mean.radius += loss * term.reach();
  return mean;
}

}  // namespace opconform
