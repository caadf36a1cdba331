#pragma once

#include "harness/case/case.hpp"
#include "harness/case/random.hpp"

namespace opconform {

/// One of a spec's forms, with extents for its symbols.
class Instance {
 public:
  /// One extent that generators may change.
  struct Slot {
    std::string symbol;
    size_t index;
  };

  /// Every form at every rank up to 6, with small distinct extents.
  static std::vector<Instance> all_of(const Subject& subject);

  [[nodiscard]] const Form& form() const { return *form_; }
  [[nodiscard]] const std::vector<Slot>& slots() const { return slots_; }
  /// How many extents the runs have together, and the run "..." alone.
  [[nodiscard]] size_t run_rank() const;
  [[nodiscard]] size_t broadcast_rank() const;

  /// Empty where the form forbids the extent.
  [[nodiscard]] std::optional<Instance> with(const Slot& slot, int64_t extent) const;
  [[nodiscard]] Instance with_all(int64_t extent) const;
  /// Every slot is 1, or 0 where the form adds to it so that no operand is empty.
  [[nodiscard]] Instance thinnest() const;
  /// In one operand, the axes of "..." that `ones` flags become 1 and the first `dropped` go.
  [[nodiscard]] Instance broadcasting(size_t operand, uint32_t ones, size_t dropped) const;

  /// Valid calls with ordinary values: every choice of attributes, or if there are more than
  /// `limit`, that many, in which each value of each attribute still occurs where it can.
  /// Calls that `salt` picks depend on nothing but it and this instance.
  [[nodiscard]] std::vector<CallCase> calls(size_t limit, std::string_view salt = "") const;

 private:
  Instance(const Subject& subject, const Form& form, const std::vector<size_t>& run_ranks);

  [[nodiscard]] RandomKey key() const;
  [[nodiscard]] CallCase operands(const Binding& binding) const;

  Subject subject_;
  const Form* form_;
  Binding binding_;
  std::vector<Slot> slots_;
  /// For operands that are broadcast, their own extents of "...".
  std::map<size_t, Shape> broadcast_;
};

/// Whether the reference accepts the call, and it has something to test in this direction.
bool is_testable(const Subject& subject, const CallCase& call);

}  // namespace opconform
