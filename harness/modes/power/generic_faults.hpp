#pragma once

#include "harness/modes/power/faulty_runs.hpp"
#include "harness/modes/power/triggers.hpp"

namespace opconform {

/// A random mutation of one cell of the `faulty` device. Its witness is a case that shows the
/// fault.
struct GenericFault {
  std::string kind;
  std::vector<wire::Option> options;
  Case witness;
  Evidence evidence = Evidence::none;
  /// If set, no call without these traits can show the fault.
  std::optional<Trigger> trigger;
};

/// The kind and the size depend only on `key` and `index`. The op and the operand are drawn until
/// the mutation has a witness, and `failed_draws` counts the draws that had none. Empty if it fits
/// none of `subjects`.
std::optional<GenericFault> draw_generic_fault(const RunContext& context,
                                               const std::vector<Subject>& subjects, RandomKey key,
                                               size_t index, int64_t& failed_draws);

}  // namespace opconform
