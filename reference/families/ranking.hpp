#pragma once

#include <numeric>

#include "reference/families/ties.hpp"

namespace opconform {

/// A row in sorted order, with NaN as the largest value. Inexact elements may change places.
template <class Number>
class Ranking {
 public:
  Ranking(const std::vector<Number>& x, bool descending) : order_(x.size()), ahead_{descending} {
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, ahead_, [&](int64_t i) { return x[i]; });
    for (std::vector<Number>* list : {&sorted_, &earliest_, &latest_}) list->reserve(x.size());
    for (const int64_t i : order_) {
      sorted_.push_back(x[i]);
      earliest_.push_back(earliest(x[i]));
      latest_.push_back(latest(x[i]));
    }
    for (std::vector<Number>* ends : {&earliest_, &latest_}) {
      if (!std::ranges::is_sorted(*ends, ahead_)) std::ranges::sort(*ends, ahead_);
    }
  }

  /// Where in the row the element of this rank is. Ties stay in order.
  [[nodiscard]] int64_t position(int64_t rank) const { return order_[rank]; }

  /// What a device may find at this rank.
  [[nodiscard]] Number value(int64_t rank) const {
    if constexpr (std::is_same_v<Number, Ball>) {
      return hull(hull(sorted_[rank].value, earliest_[rank]), latest_[rank]);
    } else {
      return sorted_[rank];
    }
  }

  /// The end of the run of ranks, from `first` on, whose elements may come in any order.
  [[nodiscard]] int64_t end_of_ties(int64_t first) const {
    int64_t end = first + 1;
    while (end < std::ssize(order_) && !ahead_(latest_[end - 1], earliest_[end])) ++end;
    return end;
  }

  /// The fewest and the most elements that may come before `x`, or with `ties` not after it.
  [[nodiscard]] std::pair<int64_t, int64_t> count_before(Number x, bool ties) const {
    const auto count = [&](const std::vector<Number>& ends, Number limit) {
      return (ties ? std::ranges::upper_bound(ends, limit, ahead_)
                   : std::ranges::lower_bound(ends, limit, ahead_)) -
             ends.begin();
    };
    return {count(latest_, earliest(x)), count(earliest_, latest(x))};
  }

 private:
  struct Ahead {
    bool descending;
    bool operator()(Number x, Number y) const {
      return descending ? precedes(y, x) : precedes(x, y);
    }
  };

  [[nodiscard]] Number earliest(Number x) const {
    return ahead_.descending ? upper_end(x) : lower_end(x);
  }
  [[nodiscard]] Number latest(Number x) const {
    return ahead_.descending ? lower_end(x) : upper_end(x);
  }

  IndexMap order_;
  Ahead ahead_;
  std::vector<Number> sorted_;
  /// The ends of the elements, each list sorted by itself.
  std::vector<Number> earliest_;
  std::vector<Number> latest_;
};

}  // namespace opconform
