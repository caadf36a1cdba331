#pragma once

#include "harness/generate/growing_axis.hpp"

namespace opconform {

inline constexpr int64_t kEveryLengthTo = 130;
/// Above this, a cell can afford only a few lengths.
inline constexpr int64_t kLong = 4097;

/// Makes the cases of one ladder. The bound of a long sum is too loose to show a lost term, so
/// where the extent is folded, the values are chosen to make it tight.
class LengthCases {
 public:
  LengthCases(const GrowingAxis& axis, Generation& generation, RandomKey key)
      : axis_(axis), generation_(generation), spec_(generation.spec()), key_(key) {}

  /// One case, whose layout and values depend on the length.
  void add_one(int64_t length);

  /// One case with each kind of values that shows a fault of long sums.
  void add_with_all_values(int64_t length);

  /// Or if that costs too much, the longest that does not.
  void add_longest(int64_t top, bool thick = false);

  /// Extents of 1 can make a result trivial, as one key does in attention. Here the others are 2,
  /// and the length is what that leaves affordable.
  void add_thick();

 private:
  [[nodiscard]] bool has_long_output(const CallCase& call, int64_t length) const;

  /// Backward sums over an extent that the upstream gradient has and a wanted input lacks.
  [[nodiscard]] bool sums_cotangent(const CallCase& call, int64_t length) const;

  [[nodiscard]] bool sums_over(const CallCase& call, int64_t length) const;

  [[nodiscard]] CallCase with_some_layout(const CallCase& call, RandomKey key) const;

  [[nodiscard]] CallCase with_sum_values(CallCase call, int64_t length, int64_t turn) const;

  [[nodiscard]] CallCase with_few_terms(CallCase call, int64_t length) const;

  /// As in a product, or an op that samples: zeros between the terms would hide them all.
  [[nodiscard]] bool zero_absorbs() const;

  /// The one or two cases that a very long extent can afford.
  void add_long_case(const CallCase& call, int64_t length);

  const GrowingAxis& axis_;
  Generation& generation_;
  const Spec& spec_;
  RandomKey key_;
  mutable std::optional<bool> zero_absorbs_;
};

}  // namespace opconform
