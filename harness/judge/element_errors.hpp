#pragma once

#include "reference/answer.hpp"

namespace opconform {

/// The errors of up to kLongest consecutive elements. An error is given as zero if ULPs cannot
/// express it, or if the element has several right values.
struct ElementErrors {
  static constexpr int64_t kLongest = 256;

  int64_t first;
  int64_t count;
  /// Each error as a share of its bound, and in ULPs.
  std::array<double, kLongest> shares;
  std::array<double, kLongest> ulps;
  double worst_share = 0;
  double worst_ulps = 0;

  /// Measures a float result from `first` up to `end`, or kLongest elements if that is fewer.
  ElementErrors(const Result& want, const Tensor& got, int64_t first, int64_t end);

  /// The first index, counted from `first`, that has the worst share or the worst ULPs.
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
