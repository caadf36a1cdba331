#include "harness/judge/element_errors.hpp"

#include "reference/numbers/vectorised.hpp"

namespace opconform {
namespace {

/// Magnitudes are ordered as their bits are, and only a maximum of integers is vectorised.
template <class Magnitude>
double largest_of(size_t count, Magnitude magnitude) {
  return vectorised([=] {
    int64_t largest = 0;
    for (size_t i = 0; i < count; ++i)
      largest = std::max(largest, std::bit_cast<int64_t>(magnitude(i)));
    return std::bit_cast<double>(largest);
  });
}

}  // namespace

ElementErrors::ElementErrors(const Result& want, const Tensor& got, int64_t first, int64_t end)
    : first(first), count(std::min(end - first, kLongest)) {
  vectorised([this, count = count, wanted = &want.reals[first], stored = &got.reals[first],
              format = format_of(want.dtype)] {
    for (int64_t i = 0; i < count; ++i) {
      const Ball ball = wanted[i];
      const double distance = std::abs(stored[i].value - ball.value);
      const double error = ball.reaches_zero() ? 0 : distance < kInfinity ? distance : 0;
      const double share = error / (ball.radius + format.ulp(ball.reach()) / 2);
      shares[i] = error > 0 ? share : 0;
      ulps[i] = error / format.ulp(ball.value);
    }
  });
  const auto& others = want.other_reals;
  for (auto other = others.lower_bound(first);
       other != others.end() && other->first < first + count; ++other)
    shares[other->first - first] = ulps[other->first - first] = 0;
  worst_share = largest_of(count, [this](size_t i) { return shares[i]; });
  worst_ulps = largest_of(count, [this](size_t i) { return ulps[i]; });
}

double largest_finite(std::span<const Ball> elements) {
  return largest_of(elements.size(), [=](size_t i) {
    const double magnitude = std::abs(elements[i].value);
    return magnitude < kInfinity ? magnitude : 0;
  });
}

}  // namespace opconform
