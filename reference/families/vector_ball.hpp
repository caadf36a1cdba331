#pragma once

#include <span>
#include <vector>

#include "reference/numbers/ball.hpp"

namespace opconform {

/// A vector with a bound on the length of its error. The delta rule mixes a vector's elements at
/// every step, which can double a bound on each of them but never lengthens the error. So this
/// bound grows at most in proportion to the number of steps, and levels off if the vector decays.
class VectorBall {
 public:
  explicit VectorBall(std::span<const Ball> elements);

  [[nodiscard]] Ball operator[](size_t i) const { return bounded(values_[i], radius_); }
  /// False once it has met NaN or an infinity, or may have overflowed.
  [[nodiscard]] bool is_finite() const { return bounded(0, reach()).is_finite(); }
  /// The length of the terms that a chunked kernel adds up to find this vector.
  [[nodiscard]] double bulk() const { return length_ + recent_; }

  [[nodiscard]] Ball dot(const VectorBall& other) const;

  void scale(Ball factor);
  /// Adds factor * direction.
  void add(const VectorBall& direction, Ball factor);
  /// One step of the delta rule: adds rate * residual * key, and returns the residual, which is
  /// target - dot(key).
  Ball correct(const VectorBall& key, Ball target, Ball rate);

 private:
  static Ball bounded(double value, double radius);
  [[nodiscard]] double reach() const { return length_ + radius_; }
  /// The dot product, with all its error but that which comes from this vector's own.
  [[nodiscard]] Ball dot_of_centre(const VectorBall& other) const;
  [[nodiscard]] double underflow() const;
  void measure();
  /// What may have overflowed does not come back into range when it shrinks.
  void remember_overflow();

  std::vector<double> values_;
  double length_ = 0;
  double radius_ = 0;
  /// The lengths of what was added in about the last chunk, as they have decayed since.
  double recent_ = 0;
  double largest_bulk_ = 0;
};

/// The steps that a chunked kernel of the delta rule takes at once.
inline constexpr int64_t kDeltaRuleChunk = 64;

}  // namespace opconform
