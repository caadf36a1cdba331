#pragma once

#include "reference/families/rows.hpp"
#include "reference/numbers/functions.hpp"

namespace opconform {

/// The steps that softmax and its relatives share: exp(x - max(x)), and its sum.
class Exponentials {
 public:
  /// Borrows `x`, which is not empty. `is_shuffled` says that any order of its elements was as
  /// likely as this one.
  explicit Exponentials(const Row& x, bool is_shuffled = false);

  [[nodiscard]] Ball softmax(size_t i) const {
    return least_total_ ? softmax_by_ends(i) : weights_[i] / total_;
  }
  [[nodiscard]] Ball log_softmax(size_t i) const { return x_[i] - shift_ - log_total(); }
  [[nodiscard]] Ball logsumexp() const { return shift_ + log_total(); }
  /// softmax as a backward kernel may find it again: from x, log_softmax or logsumexp.
  [[nodiscard]] Ball recomputed_softmax(size_t i) const;

 private:
  [[nodiscard]] Ball softmax_by_ends(size_t i) const;
  [[nodiscard]] Ball log_total() const {
    if (!log_total_) {
      log_total_ = least_total_ ? between(real::log(*least_total_), real::log(total_.high()))
                                : real::log(total_);
    }
    return *log_total_;
  }

  const Row& x_;
  Ball shift_;
  Row weights_;
  Ball total_;
  /// Set where a relaxed total is so uncertain that its two ends bound a result better than its
  /// ball does.
  std::optional<double> least_total_;
  mutable std::optional<Ball> log_total_;
};

/// Keeps a relaxed bound on `p` from going below zero. A kernel finds `p` as a softmax, or as the
/// exponential of a log_softmax, so it is never negative.
Ball as_probability(Ball p);

/// The gradient of a softmax's input, from its output y, the cotangent g and the sum of g * y.
inline Ball softmax_gradient(Ball y, Ball g, Ball mean) {
  return hull(y * (g - mean), y * g - y * mean);
}

}  // namespace opconform
