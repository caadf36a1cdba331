#pragma once

#include "harness/judge/discrepancy.hpp"
#include "reference/influence.hpp"

namespace opconform {

/// A closed interval. NaN at both ends stands for NaN itself.
using Interval = std::pair<Literal, Literal>;

/// Values of some inputs, by name.
using InputValues = std::map<std::string, std::vector<Interval>>;

/// The result elements that a known failure's "where" selects: those that depend on one of the
/// listed values in each named input.
class Region {
 public:
  Region(const InputValues& values, const Subject& subject, const PreparedCall& call);

  /// A discrepancy that is not about an element is inside if the inputs hold the values anywhere.
  [[nodiscard]] bool contains(const Discrepancy& discrepancy) const;

 private:
  bool everywhere_;
  bool anywhere_ = true;
  std::vector<Marks> by_result_;
};

}  // namespace opconform
