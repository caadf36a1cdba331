#include "reference/numbers/accumulators.hpp"

namespace opconform {

Ball Sum<Ball>::bounded(bool integers_are_exact) const {
  const StepLoss& sum = current_arithmetic.sum;
  const StepLoss& step = current_arithmetic.step;
  if (unconstrained_) return unconstrained(value_);
  if (std::isnan(value_)) return value_;
  if (terms_ <= 1 && !has_products_) return {value_, std::isinf(value_) ? 0 : radius_};

  const double largest = std::min(sum.format->largest, step.format->largest);
  const double epsilon = std::max(sum.format->epsilon, step.format->epsilon);
  if (magnitude_ * (1 + epsilon) > largest) return unconstrained(value_);
  if (std::isinf(value_)) return value_;
  if (integers_are_exact && integral_ && magnitude_ * epsilon < 2) return value_;

  const auto terms = static_cast<double>(terms_);
  double radius = radius_ + terms * (2 * sum.relative * magnitude_ + sum.underflow);
  // Narrow steps round each term before it is added, and the total before it is used.
  if (step.relative > sum.relative)
    radius += 2 * step.relative * magnitude_ + terms * step.underflow;
  return {value_, radius};
}

Ball Sum<Ball>::mean(int64_t count) const {
  Ball mean = bounded(false) / constant(static_cast<double>(count));
  // Terms that are scaled first underflow one by one.
  if (mean.is_finite())
    mean.radius += static_cast<double>(terms_) * current_arithmetic.step.underflow;
  return mean;
}

void Product<Ball>::multiply(Ball factor) {
  total_ = total_ * factor;
  if (!factor.is_finite() || factor.value == 0) return;
  (std::abs(factor.value) > 1 ? largest_partial_ : smallest_partial_) *= std::abs(factor.value);
  ++factors_;
}

Ball Product<Ball>::total() const {
  const FloatFormat& format = *current_arithmetic.step.format;
  const bool can_leave_range =
      largest_partial_ > format.largest / 2 || smallest_partial_ < format.smallest_normal * 2;
  return factors_ > 1 && can_leave_range ? unconstrained(total_.value) : total_;
}

}  // namespace opconform
