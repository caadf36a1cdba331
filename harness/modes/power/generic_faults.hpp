#pragma once

#include "harness/modes/power/trials.hpp"

namespace opconform {

/// A mutation in one cell, and a case that shows it.
struct GenericFault {
  std::string kind;
  std::vector<wire::Option> options;
  Case witness;
};

/// The kind and the size depend on `key` and `index` alone. The op and the operand are drawn until
/// the mutation has a witness; `misses` counts the others. Empty if it fits none of `subjects`.
std::optional<GenericFault> draw_generic_fault(const RunContext& context,
                                               const std::vector<Subject>& subjects, RandomKey key,
                                               size_t index, int64_t& misses);

}  // namespace opconform
