#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "reference/tensor.hpp"

namespace opconform {

/// An element of one of an op's results.
struct Place {
  size_t result = 0;
  int64_t position = 0;

  auto operator<=>(const Place&) const = default;
};

/// One right result, and the other values that its elements may take.
struct Result : Tensor {
  std::multimap<int64_t, Ball> other_reals;
  std::multimap<int64_t, Integer> other_integers;
  /// Integer elements that may hold anything, as an unconstrained ball may.
  std::set<int64_t> free_integers;
  /// Any values will do that keep the answer's rules.
  bool judged_by_rule = false;

  template <class Number>
  void also_accept(int64_t position, Number value) {
    if constexpr (std::is_same_v<Number, Ball>) {
      other_reals.emplace(position, value);
    } else {
      other_integers.emplace(position, value);
    }
  }
};

struct Violation {
  Place place;
  std::string what;
};

/// A condition that spans elements, where an op has several right answers.
struct Rule {
  /// The rule applies only if a device returned all these, and none of them is unconstrained.
  std::vector<Place> members;
  std::function<void(const std::vector<Tensor>& actual, std::vector<Violation>& violations)> check;
};

/// All right results of a call: the outputs, or for backward a gradient per input.
struct Answer {
  std::vector<Result> results;
  std::vector<Rule> rules;
};

}  // namespace opconform
