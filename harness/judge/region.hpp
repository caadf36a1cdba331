#pragma once

#include "harness/judge/discrepancy.hpp"
#include "reference/influence.hpp"

namespace opconform {

/// Both ends NaN stands for NaN itself.
using Interval = std::pair<Literal, Literal>;

/// Values of some inputs, by name.
using InputValues = std::map<std::string, std::vector<Interval>>;

/// The elements of a call's results that each named input reaches with one of its listed values.
class Region {
 public:
  Region(const InputValues& values, const Subject& subject, const PreparedCall& call);

  /// What is not about an element is inside if the values occur at all.
  [[nodiscard]] bool contains(const Discrepancy& discrepancy) const;

 private:
  bool everywhere_;
  bool anywhere_ = true;
  std::vector<Marks> by_result_;
};

}  // namespace opconform
