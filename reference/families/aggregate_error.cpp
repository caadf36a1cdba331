#include "reference/families/aggregate_error.hpp"

#include <fmt/format.h>

#include <numeric>

namespace opconform {
namespace {

/// More elements would hardly lower the limit.
constexpr int64_t kMostSampled = 4096;
/// With fewer, the bound of each element says as much.
constexpr size_t kFewestSampled = 16;
/// A sound kernel fails one check with a chance of e to the minus this, or 6e-16.
constexpr double kSurprise = 35;

/// The limit of the root mean square of so many normal variables, by Laurent and Massart's bound
/// on the tail of a chi-squared distribution.
double limit_for(double count) {
  return std::sqrt(1 + 2 * std::sqrt(kSurprise / count) + 2 * kSurprise / count);
}

struct SampledElement {
  int64_t position;
  Ball typical;
};

struct AggregateError {
  size_t result;
  std::vector<SampledElement> elements;
  double limit;
  /// What storing a result can lose: a share of its ULP, and anything below this size.
  double ulps;
  double flushed;

  CheckResult operator()(const CaseResults& results) const {
    const Tensor& got = results.own[result];
    const FloatFormat& format = format_of(got.dtype);
    double squares = 0;
    std::pair<double, int64_t> worst{0, 0};
    for (const auto& [position, want] : elements) {
      const double x = got.reals[position].value;
      const double error = std::abs(x - want.value) - ulps * format.ulp(x) - flushed;
      if (!std::isfinite(error) || error <= 0) continue;
      squares += error / want.radius * (error / want.radius);
      worst = std::max(worst, {error / want.radius, position});
    }
    const double margin = std::sqrt(squares / static_cast<double>(elements.size())) / limit;
    if (margin <= 1) return {.margin = margin};
    return {{{{result, worst.second},
              fmt::format("is the worst of {} results whose errors are, taken together, {:.2g} "
                          "times as large as rounding can make them",
                          elements.size(), margin)}},
            margin};
  }
};

}  // namespace

void check_aggregate_error(Answer& answer, size_t result, int64_t independent,
                           const std::function<Ball(int64_t position)>& typical) {
  const Result& sums = answer.results[result];
  const int64_t count = std::ssize(sums.reals);
  // A step that shares no factor with any extent reaches every row and column.
  int64_t step = (count + kMostSampled - 1) / kMostSampled;
  while (step > 1 && std::gcd(step, count) != 1) ++step;
  std::vector<SampledElement> elements;
  std::vector<Place> members;
  for (int64_t position = 0; position < count; position += step) {
    if (!sums.reals[position].is_finite()) continue;
    const Ball element = typical(position);
    if (!(element.radius > 0 && 2 * element.radius < sums.reals[position].radius)) continue;
    elements.push_back({position, element});
    members.push_back({result, position});
  }
  if (elements.size() < kFewestSampled) return;
  const Relaxations& relaxations = current_arithmetic.precision.relaxations;
  const double limit = limit_for(static_cast<double>(std::min(independent, std::ssize(elements))));
  answer.checks.push_back(
      {.members = std::move(members),
       .constrains = false,
       .is_aggregate = true,
       .run = AggregateError{result, std::move(elements), limit,
                             relaxations.has(Relaxation::stochastic_rounding) ? 1 : 0.5,
                             relaxations.has(Relaxation::flush_subnormals)
                                 ? format_of(sums.dtype).smallest_normal
                                 : 0}});
}

}  // namespace opconform
