#include "reference/numbers/accumulators.hpp"

#include "reference/numbers/range.hpp"

namespace opconform {

// Rounding is monotonic, so a sum is at most that of its positive terms alone. To nearest, each
// addition is off by no more than its smaller operand, nor than u times its result. By induction
// over any order, n positive terms of p <= 11 bits then grow by at most n^(1 / (p - 3)).
Ball within_reach_of_terms(Ball sum, double magnitude, double radii, double terms) {
  const FloatFormat& format = *current_arithmetic.sum.format;
  if (format.bits > 16) return sum;
  const double growth =
      current_arithmetic.precision.relaxations.has(Relaxation::stochastic_rounding)
          ? 1 + 2 * terms * format.epsilon
          : std::pow(terms, 1.0 / std::max(format.precision - 3, 1));
  const auto grown = [&](double part) {
    return part > 0 ? growth * (1 + 2 * format.epsilon) * (part + terms * format.smallest()) : 0;
  };
  return confined(sum, {-grown((magnitude - sum.value + radii) / 2),
                        grown((magnitude + sum.value + radii) / 2)});
}

Ball on_side_of(Ball x, double side) {
  if (!is_relaxed() || side == 0) return x;
  return confined(x, side < 0 ? Range{.high = 0} : Range{.low = 0});
}

void write_totals(const std::vector<Sum<>>& sums, Ball* totals, Deviations deviations) {
  for (const Sum<>& sum : sums) *totals++ = sum.total_within(deviations);
}

Ball Product<Ball>::total() const {
  const FloatFormat& format = *current_arithmetic.step.format;
  const bool can_leave_range =
      largest_partial_ > format.largest / 2 || smallest_partial_ < format.smallest_normal * 2;
  if (factors_ > 1 && can_leave_range) return unconstrained(total_.value);
  return has_a_sign_ && total_.reaches_zero() ? on_side_of(total_, total_.value) : total_;
}

}  // namespace opconform
