#pragma once

#include "reference/answer.hpp"

namespace opconform {

/// How far a strip of elements is from the true values. An element that has no error, none that
/// ULPs can express, or several right values, has zeros.
struct ElementErrors {
  static constexpr int64_t kLongest = 256;

  int64_t first;
  int64_t count;
  /// Each error as a share of its bound, and in ULPs.
  std::array<double, kLongest> shares;
  std::array<double, kLongest> ulps;
  double worst_share = 0;
  double worst_ulps = 0;

  /// Of a float result, from `first` to `end` or as far as there is room.
  ElementErrors(const Result& want, const Tensor& got, int64_t first, int64_t end);

  /// Where in the strip each is first reached.
  [[nodiscard]] int64_t at_worst_share() const {
    return std::ranges::find(shares, worst_share) - shares.begin();
  }
  [[nodiscard]] int64_t at_worst_ulps() const {
    return std::ranges::find(ulps, worst_ulps) - ulps.begin();
  }
};

/// The error that used most of its bound.
struct WorstError {
  double share = 0;
  double ulps = 0;

  void add(const WorstError& other) {
    if (other.share > share) *this = other;
  }
  void add(const ElementErrors& errors) {
    if (errors.worst_share > share)
      *this = {errors.worst_share, errors.ulps[errors.at_worst_share()]};
  }
};

/// The largest magnitude that is finite, or zero.
double largest_finite(std::span<const Ball> elements);

}  // namespace opconform
