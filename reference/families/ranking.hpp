#pragma once

#include <bit>

#include "reference/families/ties.hpp"

namespace opconform {

/// Keys are in the order of `precedes`.
inline int64_t sort_key(Integer x) { return x.value; }
inline int64_t sort_key(Ball x) {
  if (std::isnan(x.value)) return std::bit_cast<int64_t>(kNaN);
  const auto magnitude = std::bit_cast<int64_t>(std::abs(x.value));
  return x.value < 0 ? -magnitude : magnitude;
}

struct Keyed {
  int64_t key;
  int64_t position;
};

/// Equal keys stay in order.
void sort_by_key(std::vector<Keyed>& items);

/// A row in sorted order, with NaN as the largest value. Inexact elements may change places.
template <class Number>
class Ranking {
 public:
  explicit Ranking(bool descending) : ahead_{descending} {}

  /// Ranks `x`, in place of the previous row.
  void rank(const std::vector<Number>& x) {
    order_.resize(x.size());
    for (int64_t i = 0; i < std::ssize(x); ++i)
      order_[i] = {ahead_.descending ? ~sort_key(x[i]) : sort_key(x[i]), i};
    sort_by_key(order_);
    sorted_.resize(x.size());
    for (size_t i = 0; i < x.size(); ++i) sorted_[i] = x[order_[i].position];
    if constexpr (std::is_same_v<Number, Ball>) is_exact_ = std::ranges::all_of(x, &Ball::is_exact);
    if (is_exact_) return;
    earliest_.clear();
    latest_.clear();
    for (const Number element : sorted_) {
      earliest_.push_back(earliest(element));
      latest_.push_back(latest(element));
    }
    for (std::vector<Number>* ends : {&earliest_, &latest_}) std::ranges::sort(*ends, ahead_);
  }

  /// Where in the row the element of this rank is. Ties stay in order.
  [[nodiscard]] int64_t position(int64_t rank) const { return order_[rank].position; }

  /// What a device may find at this rank.
  [[nodiscard]] Number value(int64_t rank) const {
    if constexpr (std::is_same_v<Number, Ball>) {
      if (!is_exact_) return hull(hull(sorted_[rank].value, earliest_[rank]), latest_[rank]);
    }
    return sorted_[rank];
  }

  /// The end of the run of ranks, from `first` on, whose elements may come in any order.
  [[nodiscard]] int64_t end_of_ties(int64_t first) const {
    int64_t end = first + 1;
    while (end < std::ssize(order_) && !ahead_(latest_ends()[end - 1], earliest_ends()[end])) ++end;
    return end;
  }

  /// The fewest and the most elements that may come before `x`, or with `ties` not after it.
  [[nodiscard]] std::pair<int64_t, int64_t> count_before(Number x, bool ties) const {
    const auto count = [&](const std::vector<Number>& ends, Number limit) {
      return (ties ? std::ranges::upper_bound(ends, limit, ahead_)
                   : std::ranges::lower_bound(ends, limit, ahead_)) -
             ends.begin();
    };
    return {count(latest_ends(), earliest(x)), count(earliest_ends(), latest(x))};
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

  [[nodiscard]] const std::vector<Number>& earliest_ends() const {
    return is_exact_ ? sorted_ : earliest_;
  }
  [[nodiscard]] const std::vector<Number>& latest_ends() const {
    return is_exact_ ? sorted_ : latest_;
  }

  std::vector<Keyed> order_;
  Ahead ahead_;
  std::vector<Number> sorted_;
  bool is_exact_ = true;
  /// The ends of inexact elements, each list sorted by itself.
  std::vector<Number> earliest_;
  std::vector<Number> latest_;
};

}  // namespace opconform
