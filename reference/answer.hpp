#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <algorithm>
#include "reference/check.hpp"

namespace opconform {

/// What sets the result of a random op apart. Its elements are one sample, and no more right than
/// any other.
struct Drawn {
  /// An integer that no element may be, if the dtype has one.
  int64_t poison = 0;
  /// How far the chance of an event has to be off for the checks to see it.
  double resolution = 0;
};

/// One right result, and the other values that its elements may take.
struct Result : Tensor {
  std::multimap<int64_t, Ball> other_reals;
  std::multimap<int64_t, Integer> other_integers;
  /// Integer elements that may hold anything, as an unconstrained ball may.
  std::set<int64_t> free_integers;
  /// Any values will do that pass the answer's checks.
  bool judged_by_check = false;
  std::optional<Drawn> drawn;

  template <class Number>
  void also_accept(int64_t position, Number value) {
    if constexpr (std::is_same_v<Number, Ball>) {
      other_reals.emplace(position, value);
    } else {
      other_integers.emplace(position, value);
    }
  }
};

/// All right results of a call: the outputs, or for backward a gradient per input.
struct Answer {
  std::vector<Result> results;
  std::vector<Check> checks;

  /// Whether the right values of some elements depend on what a device gives for others.
  [[nodiscard]] bool ties_elements_together() const {
    return !std::ranges::all_of(checks, &Check::is_aggregate);
  }
};

}  // namespace opconform
