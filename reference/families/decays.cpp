#include "reference/families/decays.hpp"

#include "reference/numbers/functions.hpp"

namespace opconform {

Ball exp_in_either_base(Ball x) {
  // One rounding is of the constant, and one of the product.
  return real::exp(x.is_finite() && !x.is_exactly(0) ? widened(widened(x)) : x);
}

Row decays_from_logs(const Row& logs, int64_t chunk) {
  constexpr double kRoundingsOfSums = 4;
  constexpr double kLargestSum = 4096;
  // Kernels keep these sums in the compute type, however narrow their other steps are.
  const double roundoff = format_of(compute_type(current_arithmetic.precision.storage)).epsilon / 2;
  const auto size_at = [&](int64_t step) {
    return step < 0 ? 0 : std::fmin(std::abs(logs[step].value), kLargestSum);
  };
  Row decays(logs.size());
  double sum = 0;
  for (int64_t step = 0; step < std::ssize(logs); ++step) {
    sum += size_at(step) - size_at(step - chunk);
    Ball log = logs[step];
    if (log.is_finite())
      log.radius += kRoundingsOfSums * roundoff * std::clamp(sum, 0.0, kLargestSum);
    decays[step] = exp_in_either_base(log);
  }
  return decays;
}

}  // namespace opconform
