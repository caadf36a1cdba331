#pragma once

#include "harness/case/case.hpp"
#include "harness/case/random.hpp"

namespace opconform {

/// One of a spec's forms (see spec/form.hpp), with a concrete extent for each symbol. It fixes the
/// shapes of a call; `calls` adds the attributes.
class Instance {
 public:
  /// One extent that generators may change.
  struct Slot {
    std::string symbol;
    size_t index;

    bool operator==(const Slot&) const = default;
  };

  /// Every form at every rank up to 6, with small distinct extents.
  static std::vector<Instance> all_of(const Subject& subject);

  /// One form, in which each run has this many extents.
  static Instance with_runs_of(size_t rank, const Subject& subject, const Form& form);

  [[nodiscard]] const Form& form() const { return *form_; }
  [[nodiscard]] const std::vector<Slot>& slots() const { return slots_; }
  /// run_rank is the number of extents in all runs of the form, such as "..." and "...a".
  /// broadcast_rank is that in "...", or 0 if the form does not broadcast.
  [[nodiscard]] size_t run_rank() const;
  [[nodiscard]] size_t broadcast_rank() const;

  /// A copy with this extent in one slot. Empty if the form forbids it.
  [[nodiscard]] std::optional<Instance> with(const Slot& slot, int64_t extent) const;
  void set(const Slot& slot, int64_t extent) { binding_[slot.symbol][slot.index] = extent; }
  [[nodiscard]] Instance with_all(int64_t extent) const;
  /// The smallest instance with no empty operand. Each slot is 1, or 0 where the form adds to it,
  /// as in "n+1".
  [[nodiscard]] Instance thinnest() const;
  /// A copy in which one operand is broadcast: the axes of "..." whose bit is set in `ones` become
  /// 1, and the first `dropped` axes are removed.
  [[nodiscard]] Instance broadcasting(size_t operand, uint32_t ones, size_t dropped) const;

  /// Valid calls with ordinary values, one for every choice of attributes. If there are more than
  /// `limit`, that many are picked, so that each value of each attribute still occurs where
  /// possible. The pick depends only on `salt` and this instance.
  [[nodiscard]] std::vector<CallCase> calls(size_t limit, std::string_view salt = "") const;

  /// The inputs of a call, with the first of any extents that the form fixes unless `with` gave
  /// another. This and the next throw InvalidCall if the form's arithmetic has no value.
  [[nodiscard]] CallCase operands() const { return operands(binding_); }
  /// The values that an attribute may have in such a call.
  [[nodiscard]] std::vector<AttributeValue> options(const AttributeSpec& attribute) const;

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
