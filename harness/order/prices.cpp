#include "harness/order/prices.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace opconform {
namespace {

constexpr size_t kSamplesKept = 48;
constexpr int kRefinements = 10;
/// No sample counts as more than this many times too slow, since a worker's start may be in it.
constexpr double kLargestSurprise = 4;
/// Size is taken to be free only up to this many times the largest call that has been timed.
constexpr double kFarthestExtrapolation = 32;
constexpr double kLeastSecondsPerElement = 1e-9;
/// Of the price of a call or a compilation to the other. A price of 0 could never grow again.
constexpr double kLeastRatio = 1e-3;

}  // namespace

Effort& Effort::operator+=(const Effort& more) {
  calls += more.calls;
  elements += more.elements;
  compilations += more.compilations;
  return *this;
}

bool Prices::is_in_proportion_to(const Prices& other) const {
  constexpr double kTolerance = 3;
  const auto agree = [&](double Prices::*part) {
    const double ratio =
        (this->*part / (call + compilation)) / (other.*part / (other.call + other.compilation));
    return ratio < kTolerance && ratio > 1 / kTolerance;
  };
  return agree(&Prices::call) && agree(&Prices::element);
}

PriceEstimate::PriceEstimate(bool compiles) {
  if (compiles) prices_.compilation = 3 * prices_.call;
}

void PriceEstimate::observe(const Effort& effort, double seconds) {
  if (effort.calls <= 0) return;
  samples_.push_back({effort, seconds});
  if (samples_.size() > kSamplesKept) samples_.pop_front();
  most_elements_per_call_ = std::max(most_elements_per_call_, effort.elements / effort.calls);
  for (int i = 0; i < kRefinements; ++i) refine();
}

/// Scales each price by how far off the samples are in which it has a large part. That fits
/// relative errors, and keeps prices positive.
void PriceEstimate::refine() {
  constexpr std::array<std::pair<double Prices::*, double Effort::*>, 3> kParts{
      {{&Prices::call, &Effort::calls},
       {&Prices::element, &Effort::elements},
       {&Prices::compilation, &Effort::compilations}}};
  const Prices before = prices_;
  for (const auto& [price, amount] : kParts) {
    double surprise = 0;
    double weight = 0;
    for (const Sample& sample : samples_) {
      const double expected = before.of(sample.effort);
      const double part = sample.effort.*amount / expected;
      surprise += part * std::clamp(sample.seconds / expected, kLeastRatio, kLargestSurprise);
      weight += part;
    }
    if (weight > 0) prices_.*price *= surprise / weight;
  }
  prices_.call = std::max(prices_.call, kLeastRatio * prices_.compilation);
  prices_.compilation = std::max(prices_.compilation, kLeastRatio * prices_.call);
  const double unknown_from = kFarthestExtrapolation * std::max(most_elements_per_call_, 100.0);
  prices_.element =
      std::max({prices_.element, kLeastSecondsPerElement, prices_.call / unknown_from});
}

}  // namespace opconform
