#pragma once

#include "harness/generate/growing_axis.hpp"

namespace opconform {

/// In most cells, the standard tier tries every length up to this.
inline constexpr int64_t kEveryLengthTo = 130;
/// Lengths above this are costly, so a cell gets only a few of them.
inline constexpr int64_t kLong = 4097;

/// Adds the cases of one GrowingAxis. The bound of a long sum is too loose to show a lost term, so
/// where the op sums along the axis, the values are chosen to make the bound tight.
class LengthCases {
 public:
  LengthCases(const GrowingAxis& axis, Generation& generation, RandomKey key)
      : axis_(axis), generation_(generation), spec_(generation.spec()), key_(key) {}

  /// Adds a case of this length. Its layout and values vary with the length.
  void add_one(int64_t length);

  /// Adds a case for each kind of values that can show a fault in a long sum.
  void add_with_all_values(int64_t length);

  /// Adds a case of length `top`, which is halved until the call is cheap enough.
  void add_longest(int64_t top, bool thick = false);

  /// Adds the longest cheap case whose other extents are 2. Extents of 1 can make a result trivial,
  /// as a single key does in attention.
  void add_thick();

 private:
  [[nodiscard]] bool has_long_output(const CallCase& call, int64_t length) const;

  /// Backward sums over an extent that the upstream gradient has and a wanted input lacks.
  [[nodiscard]] bool sums_cotangent(const CallCase& call, int64_t length) const;

  [[nodiscard]] bool sums_over(const CallCase& call, int64_t length) const;

  [[nodiscard]] CallCase with_some_layout(const CallCase& call, RandomKey key) const;

  [[nodiscard]] CallCase with_sum_values(CallCase call, int64_t length, int64_t turn) const;

  [[nodiscard]] CallCase with_few_terms(CallCase call, int64_t length) const;

  /// Whether a mostly zero input gives a mostly zero output, as in a product or an op that samples.
  /// Zeros between the terms would then hide them all.
  [[nodiscard]] bool zero_absorbs() const;

  /// Long extents are costly, so each gets at most two cases.
  void add_long_case(const CallCase& call, int64_t length);

  const GrowingAxis& axis_;
  Generation& generation_;
  const Spec& spec_;
  RandomKey key_;
  mutable std::optional<bool> zero_absorbs_;
};

}  // namespace opconform
