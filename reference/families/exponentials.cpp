#include "reference/families/exponentials.hpp"

#include "reference/families/ties.hpp"
#include "reference/numbers/range.hpp"

namespace opconform {
namespace {

/// Roundings that a long sum of weights is allowed beyond those of its additions, for the
/// rescalings of an online softmax.
constexpr double kSpareRoundings = 256;

/// The total of positive weights, with two ways to charge a long row fewer roundings than it has
/// terms. Adding a weight loses no more than that weight, so the negligible ones hardly count. And
/// the partial sums of shuffled weights are on average about half of the total.
Ball total_of_weights(const Row& weights, bool is_shuffled) {
  const Ball total = sum_of(weights).total();
  const StepLoss& sum = current_arithmetic.sum;
  const auto count = static_cast<double>(weights.size());
  if (count < 2 * kSpareRoundings || !(total.radius < total.value / 4) ||
      current_arithmetic.step.relative > sum.relative ||
      current_arithmetic.precision.relaxations.has(Relaxation::stochastic_rounding))
    return total;
  double radii = 0;
  double negligible = 0;
  double squares = 0;
  double roundings = 0;
  for (const Ball weight : weights) {
    const bool counts = weight.reach() > sum.relative * total.value;
    radii += weight.radius;
    negligible += counts ? 0 : weight.reach();
    squares += weight.reach() * weight.reach();
    roundings += counts ? 1 : 0;
  }
  const double per_rounding = 2 * sum.relative * total.reach();
  double loss = roundings * per_rounding + 4 * negligible;
  if (is_shuffled) {
    const double mean_partial = total.reach() / 2 + kRandomSigns.count * std::sqrt(squares);
    loss = std::min(loss, count * 2 * sum.relative * mean_partial);
  }
  loss += kSpareRoundings * per_rounding + count * sum.underflow;
  return {total.value, std::min(total.radius, radii + loss)};
}

}  // namespace

Exponentials::Exponentials(const Row& x, bool is_shuffled)
    : x_(x), shift_(largest_of(x)), weights_(x.size()) {
  // Any shift gives the same results, so an error in the maximum is no error in them.
  if (shift_.is_finite()) shift_.radius = 0;
  for (size_t i = 0; i < x.size(); ++i) weights_[i] = real::exp(x[i] - shift_);
  total_ = total_of_weights(weights_, is_shuffled);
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
