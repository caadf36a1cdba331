#pragma once

#include "reference/op.hpp"

namespace opconform {

/// A question about two elements. Among reals, its answer may change only at zero and at equality.
struct Question {
  bool (*of_reals)(double x, double y);
  bool (*of_integers)(long double x, long double y);
};

/// An op with a bool output. Both answers are right where the balls allow both.
/// If there is one input, it is given as both x and y.
Op predicate(std::string name, size_t inputs, Question question);

/// `holds` takes two doubles or two long doubles.
template <class Holds>
Op binary_predicate(std::string name, Holds holds) {
  return predicate(std::move(name), 2, {holds, holds});
}

/// `Holds` takes a double or a long double.
template <class Holds>
Op unary_predicate(std::string name, Holds) {
  const auto of_first = [](auto x, auto) -> bool { return Holds()(x); };
  return predicate(std::move(name), 1, {of_first, of_first});
}

}  // namespace opconform
