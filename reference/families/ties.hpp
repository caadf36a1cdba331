#pragma once

#include "reference/answer.hpp"
#include "reference/numbers/accumulators.hpp"

namespace opconform {

/// The order of sorts and maxima, in which NaN is the largest value.
inline bool precedes(Ball x, Ball y) {
  return std::isnan(y.value) ? !std::isnan(x.value) : x.value < y.value;
}
inline bool precedes(Integer x, Integer y) { return x.value < y.value; }

template <class Number>
bool ties_with(Number x, Number y) {
  return !precedes(x, y) && !precedes(y, x);
}

/// Of at least one value. NaN propagates.
template <class Number>
Number largest_of(const std::vector<Number>& values) {
  Number largest = values.front();
  for (const Number& value : values) largest = max(largest, value);
  return largest;
}

/// Gradient elements that may share some cotangents in any way, but must add up to them.
class SharedGradient {
 public:
  void add_member(Place place) { members_.push_back(place); }
  void add_cotangent(Ball cotangent);

  /// Adds the rule about the total to `gradients`.
  void require_total(Answer& gradients) const;

 private:
  std::vector<Place> members_;
  Sum<> total_;
  double magnitude_ = 0;
};

/// What one of `contenders` tied elements may get of a cotangent.
inline Ball share_of(Ball cotangent, size_t contenders) {
  return contenders == 1 ? cotangent : between(0, cotangent);
}

/// Lets `winners` share a cotangent: each may get any part, and the parts must add up to it.
void share_among(const std::vector<Place>& winners, Ball cotangent, Answer& gradients);

}  // namespace opconform
