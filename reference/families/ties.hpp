#pragma once

#include <set>

#include "reference/answer.hpp"
#include "reference/numbers/accumulators.hpp"

namespace opconform {

/// The order of sorts and maxima, in which NaN is the largest value.
inline bool precedes(Ball x, Ball y) {
  return std::isnan(y.value) ? !std::isnan(x.value) : x.value < y.value;
}
inline bool precedes(Integer x, Integer y) { return x.value < y.value; }

/// The first and last value, in that order, that a device may hold for `x`.
inline Ball lower_end(Ball x) { return x.is_unconstrained() ? -kInfinity : x.low(); }
inline Ball upper_end(Ball x) { return x.is_unconstrained() ? kNaN : x.high(); }
inline Integer lower_end(Integer x) { return x; }
inline Integer upper_end(Integer x) { return x; }

/// Whether a device may find them equal: they are, or they are balls that overlap.
template <class Number>
bool ties_with(Number x, Number y) {
  return !precedes(upper_end(x), lower_end(y)) && !precedes(upper_end(y), lower_end(x));
}

inline bool ties_with(Ball x, Ball y) {
  const bool is_ordinary = x.reach() + y.reach() < kInfinity;
  return is_ordinary ? std::max(x.low(), y.low()) <= std::min(x.high(), y.high())
                     : ties_with<Ball>(x, y);
}

/// There must be at least one value. NaN propagates.
template <class Number>
Number largest_of(const std::vector<Number>& values) {
  Number largest = values.front();
  for (const Number& value : values) largest = max(largest, value);
  return largest;
}

template <class Number>
Number smallest_of(const std::vector<Number>& values) {
  Number smallest = values.front();
  for (const Number& value : values) smallest = min(smallest, value);
  return smallest;
}

template <class Number>
IndexMap positions_tied_with(const std::vector<Number>& values, Number extreme) {
  IndexMap positions;
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    if (ties_with(values[i], extreme)) positions.push_back(i);
  }
  return positions;
}

inline IndexMap possible_maxima(const std::vector<Ball>& values) {
  return positions_tied_with(values, largest_of(values));
}

/// Gradient elements that may share some cotangents in any way, but must add up to them.
class SharedGradient {
 public:
  /// With `negated`, the element holds the negative of its share.
  void add_member(Place place, bool negated = false);
  /// Adds a member that gets `shares` shares.
  void add_repeated_member(Place place, int64_t shares);
  void add_cotangent(Ball cotangent);

  /// Adds the check of the total to `gradients`.
  void require_total(Answer& gradients) const;

 private:
  std::vector<Place> members_;
  std::set<Place> negated_;
  int64_t shares_ = 0;
  Sum<> total_;
  double magnitude_ = 0;
};

/// What one of `contenders` tied elements may get of a cotangent.
inline Ball share_of(Ball cotangent, size_t contenders) {
  return contenders == 1 ? cotangent : between(0, cotangent);
}

/// Lets `winners` share a cotangent: each may get any part, and the parts must add up to it.
void share_among(const std::vector<Place>& winners, Ball cotangent, Answer& gradients);

/// The same, among those `places` whose value ties with `extreme`.
void share_among_tied(const std::vector<Ball>& values, const std::vector<Place>& places,
                      Ball extreme, Ball cotangent, Answer& gradients);

}  // namespace opconform
