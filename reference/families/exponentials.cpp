#include "reference/families/exponentials.hpp"

#include "reference/families/ties.hpp"
#include "reference/numbers/range.hpp"

namespace opconform {

Exponentials::Exponentials(const Row& x) : x_(x), shift_(largest_of(x)), weights_(x.size()) {
  // Any shift gives the same results, so an error in the maximum is no error in them.
  if (shift_.is_finite()) shift_.radius = 0;
  for (size_t i = 0; i < x.size(); ++i) weights_[i] = real::exp(x[i] - shift_);
  total_ = sum_of(weights_).total();
  if (!is_relaxed() || !total_.is_finite() || total_.radius < total_.value / 8) return;
  // However it is rounded, a sum of positive terms is no less than any of them. And each addition
  // or rescaling loses at most an ULP of the final total.
  const double ulp = 2 * current_arithmetic.sum.relative;
  const double largest = std::ranges::max(weights_, {}, &Ball::low).low();
  double all = 0;
  for (const Ball weight : weights_) all += std::max(weight.low(), 0.0);
  const double stalled = all / (1 + 2 * ulp * static_cast<double>(x.size()));
  const double least = std::max(total_.low(), std::max(largest, stalled) * (1 - ulp));
  if (least > 0) least_total_ = least;
}

Ball Exponentials::softmax_by_ends(size_t i) const {
  const Ball least = std::max(weights_[i].low(), 0.0) / Ball(total_.high());
  return between(least, weights_[i].high() / Ball(least_total_.value_or(total_.low())));
}

Ball Exponentials::recomputed_softmax(size_t i) const {
  return as_probability(hull(softmax(i), real::exp(hull(log_softmax(i), x_[i] - logsumexp()))));
}

Ball as_probability(Ball p) { return is_relaxed() ? confined(p, {.low = 0}) : p; }

}  // namespace opconform
