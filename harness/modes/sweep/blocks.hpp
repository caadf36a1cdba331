#pragma once

#include "harness/data/prepared.hpp"

namespace opconform {

/// The inputs of a sweep, cut into blocks that are each one call. Up to 32 bits they are all bit
/// patterns in order. A wider dtype gets a block for each value of its top twelve bits, which in a
/// float64 are sign and exponent, with one pattern from each equal range of the rest.
class SweepBlocks {
 public:
  SweepBlocks(const Subject& subject, Attributes attributes, uint64_t seed);

  [[nodiscard]] const Subject& subject() const { return subject_; }
  [[nodiscard]] bool is_sampled() const { return bytes_of(subject_.dtype) == 8; }
  /// False if inputs that the spec leaves undefined are replaced.
  [[nodiscard]] bool are_in_order() const { return subject_.spec->inputs.front().avoid.empty(); }
  [[nodiscard]] int64_t count() const { return count_; }
  /// A case that stands for every block when claims and known failures are matched.
  [[nodiscard]] const Case& description() const { return description_; }
  [[nodiscard]] PreparedCase prepare(int64_t block) const;
  /// A case of one input, which its id rebuilds.
  [[nodiscard]] Case case_of(Literal x) const;

 private:
  [[nodiscard]] Case case_with(int64_t length, Values values) const;

  Subject subject_;
  Attributes attributes_;
  uint64_t seed_;
  int64_t length_;
  int64_t count_;
  Case description_;
};

/// Whether the op maps each element of one real input on its own.
bool can_sweep(const Subject& subject);

/// Each way to set the op's choices and required attributes, the others at their defaults.
std::vector<Attributes> attributes_to_sweep(const Subject& subject);

}  // namespace opconform
