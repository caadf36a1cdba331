#pragma once

#include "harness/modes/explain/prober.hpp"

namespace opconform {

/// Equal numbers in a case that have to change together, such as the inner extent of both factors
/// of a product, or an extent and the attribute that repeats it.
class LinkedExtent {
 public:
  /// The case's extents above 1, or with `ones` from 1 on, smallest first. They are found by trying
  /// which changes leave the case valid.
  static std::vector<LinkedExtent> all_of(const Case& test, bool ones = false);

  [[nodiscard]] int64_t value() const { return value_; }

  /// As in "axis 1 of x".
  [[nodiscard]] std::string describe(const Case& test) const;

  /// The case with this extent set to `length`. Literal data keeps the positions from `first` on.
  /// It cannot grow, so a longer input gets ordinary values.
  [[nodiscard]] Case with(Case test, int64_t length, int64_t first = 0) const;

 private:
  /// An axis of an input, or an item of an attribute.
  struct Member {
    std::string attribute;
    size_t input;
    size_t index;
    /// A row of ggml's blocks, and one of their values, are counted in blocks of this size.
    int64_t unit = 1;
  };

  LinkedExtent(std::vector<Member> members, int64_t value)
      : members_(std::move(members)), value_(value) {}

  static std::map<int64_t, std::vector<Member>> members_by_value(const Case& test);

  std::vector<Member> members_;
  int64_t value_;
};

}  // namespace opconform
