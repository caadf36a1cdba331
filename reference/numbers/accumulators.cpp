#include "reference/numbers/accumulators.hpp"

namespace opconform {

void write_totals(const std::vector<Sum<>>& sums, Ball* totals) {
  for (const Sum<>& sum : sums) *totals++ = sum.total();
}

Ball Product<Ball>::total() const {
  const FloatFormat& format = *current_arithmetic.step.format;
  const bool can_leave_range =
      largest_partial_ > format.largest / 2 || smallest_partial_ < format.smallest_normal * 2;
  return factors_ > 1 && can_leave_range ? unconstrained(total_.value) : total_;
}

}  // namespace opconform
