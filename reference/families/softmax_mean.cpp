#include "reference/families/softmax_mean.hpp"

namespace opconform {
namespace {

/// A weight of e to this power outweighs any number of weights of 1, and sums of such stay finite.
constexpr double kLargestExponent = 100;

}  // namespace

SoftmaxMean::SoftmaxMean(const Row& scores)
    : least_weights_(scores.size(), 1),
      greatest_weights_(scores.size(), std::exp(kLargestExponent)) {
  if (std::ranges::any_of(scores, &Ball::is_unconstrained)) return;
  const double top = std::ranges::max(scores, {}, &Ball::high).high();
  const double shift = std::ranges::max(scores, {}, &Ball::low).low();
  for (size_t i = 0; i < scores.size(); ++i) {
    Ball exponent(scores[i].value - shift, scores[i].radius);
    // A kernel rounds the distance to its own maximum, which lies between these two.
    if (exponent.is_finite())
      exponent.radius += 2 * current_arithmetic.step.relative * (exponent.reach() + top - shift);
    least_weights_[i] = std::exp(exponent.low());
    greatest_weights_[i] = std::exp(std::min(exponent.high(), kLargestExponent));
  }
}

// Weight raises the mean wherever it goes to a value above the mean.
double SoftmaxMean::largest(const std::vector<Term>& terms) const {
  double weighted = 0;
  double total = 0;
  for (const auto& [value, position] : terms) {
    weighted += least_weights_[position] * value;
    total += least_weights_[position];
  }
  for (const auto& [value, position] : terms) {
    if (value * total < weighted) break;
    const double more = greatest_weights_[position] - least_weights_[position];
    weighted += more * value;
    total += more;
  }
  return total > 0 ? weighted / total : terms.front().value;
}

}  // namespace opconform
