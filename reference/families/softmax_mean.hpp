#pragma once

#include "reference/families/rows.hpp"

namespace opconform {

/// The mean of some values by the softmax of scores that may lie anywhere in their balls. Since the
/// weights add up to 1, it moves far less than a sum of products of balls does.
class SoftmaxMean {
 public:
  /// A value, and the position of its score.
  struct Term {
    double value;
    size_t position;
  };

  /// No score is NaN or +inf, and some score is above -inf.
  explicit SoftmaxMean(const Row& scores);

  /// The largest that the mean can be. `terms` has one for each score, from the largest value down.
  [[nodiscard]] double largest(const std::vector<Term>& terms) const;

 private:
  std::vector<double> least_weights_;
  std::vector<double> greatest_weights_;
};

}  // namespace opconform
