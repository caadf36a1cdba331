#pragma once

#include "reference/answer.hpp"

namespace opconform {

/// How far a strip of elements is from the true values. An element that has no error, none that
/// ULPs can express, or several right values, has zeros.
struct Misses {
  static constexpr int64_t kLongest = 256;

  int64_t first;
  int64_t count;
  /// Each error as a share of its bound, and in ULPs.
  std::array<double, kLongest> shares;
  std::array<double, kLongest> ulps;
  double worst_share = 0;
  double worst_ulps = 0;

  /// Of a float result, from `first` to `end` or as far as there is room.
  Misses(const Result& want, const Tensor& got, int64_t first, int64_t end);

  /// Where in the strip each is first reached.
  [[nodiscard]] int64_t at_worst_share() const {
    return std::ranges::find(shares, worst_share) - shares.begin();
  }
  [[nodiscard]] int64_t at_worst_ulps() const {
    return std::ranges::find(ulps, worst_ulps) - ulps.begin();
  }
};

/// The error that used most of its bound.
struct WorstMiss {
  double share = 0;
  double ulps = 0;

  void add(const WorstMiss& other) {
    if (other.share > share) *this = other;
  }
  void add(const Misses& misses) {
    if (misses.worst_share > share)
      *this = {misses.worst_share, misses.ulps[misses.at_worst_share()]};
  }
};

/// The largest magnitude that is finite, or zero.
double largest_finite(std::span<const Ball> elements);

}  // namespace opconform
