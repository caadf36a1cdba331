#include "reference/families/vector_ball.hpp"

namespace opconform {
namespace {

/// Stands for the elements whose squares underflow in double precision.
constexpr double kLeastLength = 1e-140;

/// A chunked kernel never forms the vector between two chunks. It solves a triangular system for
/// the chunk's corrections and sums over them, and may lose this many roundings of their lengths.
constexpr double kRoundingsOfChunk = 8;

}  // namespace

VectorBall::VectorBall(std::span<const Ball> elements) {
  values_.reserve(elements.size());
  double squares = 0;
  for (const Ball element : elements) {
    values_.push_back(element.value);
    squares += element.radius * element.radius;
  }
  radius_ = std::sqrt(squares);
  measure();
}

Ball VectorBall::bounded(double value, double radius) {
  const Ball x(value, radius);
  return is_in_range(x) ? x : unconstrained(value);
}

void VectorBall::measure() {
  double squares = 0;
  for (const double value : values_) squares += value * value;
  length_ = std::sqrt(squares) + kLeastLength;
}

void VectorBall::remember_overflow() {
  if (!is_finite()) radius_ = kInfinity;
}

double VectorBall::underflow() const {
  return static_cast<double>(values_.size() + 1) *
         std::max(current_arithmetic.step.underflow, current_arithmetic.sum.underflow);
}

Ball VectorBall::dot_of_centre(const VectorBall& other) const {
  double value = 0;
  double magnitude = radius_ * other.reach() + length_ * other.radius_;
  for (size_t i = 0; i < values_.size(); ++i) {
    value += values_[i] * other.values_[i];
    magnitude += std::abs(values_[i] * other.values_[i]);
  }
  const double per_addition = 2 * current_arithmetic.sum.relative;
  const double rounding =
      (static_cast<double>(values_.size()) * per_addition + 2 * current_arithmetic.step.relative) *
          magnitude +
      kRoundingsOfChunk * per_addition * bulk() * other.bulk();
  if (!bounded(0, bulk() * other.bulk()).is_finite()) return unconstrained(value);
  return bounded(value, length_ * other.radius_ + rounding + underflow());
}

Ball VectorBall::dot(const VectorBall& other) const {
  const Ball centre = dot_of_centre(other);
  return bounded(centre.value, centre.radius + radius_ * other.reach());
}

void VectorBall::scale(Ball factor) {
  remember_overflow();
  // A product of several factors may underflow before it meets the vector that was there earlier.
  largest_bulk_ = std::max(largest_bulk_, bulk());
  radius_ = factor.reach() * (radius_ + current_arithmetic.step.relative * reach()) +
            factor.radius * bulk() + underflow() * (1 + largest_bulk_);
  for (double& value : values_) value *= factor.value;
  length_ = length_ * std::abs(factor.value) + kLeastLength;
  recent_ *= std::abs(factor.value) * (1 - 1.0 / kDeltaRuleChunk);
}

void VectorBall::add(const VectorBall& direction, Ball factor) {
  remember_overflow();
  for (size_t i = 0; i < values_.size(); ++i) values_[i] += factor.value * direction.values_[i];
  measure();
  const double added = factor.reach() * direction.reach();
  recent_ += std::abs(factor.value) * direction.length_;
  radius_ += factor.radius * direction.reach() + std::abs(factor.value) * direction.radius_;
  radius_ += current_arithmetic.step.relative * (added + reach()) +
             2 * current_arithmetic.sum.relative * bulk() + underflow();
}

Ball VectorBall::correct(const VectorBall& key, Ball target, Ball rate) {
  const Ball residual = target - dot_of_centre(key);
  const Ball whole = bounded(residual.value, residual.radius + radius_ * key.reach());
  // The error so far is multiplied by I - rate * key * key^T, whose eigenvalues are 1 and
  // 1 - rate * |key|^2.
  const double square = key.reach() * key.reach();
  radius_ *= std::max({1.0, rate.high() * square - 1, 1 - rate.low() * square});
  // A chunked kernel scales the target and the key by the rate before it subtracts.
  Ball correction = rate * residual;
  correction.radius += current_arithmetic.step.relative * rate.reach() * target.reach();
  add(key, correction);
  return whole;
}

}  // namespace opconform
