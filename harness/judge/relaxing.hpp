#pragma once

#include "harness/judge/discrepancy.hpp"

namespace opconform {

struct Relaxed {
  /// What no declared relaxation covers.
  Discrepancies remaining;
  /// If nothing remains, a smallest set that does.
  Relaxations needed;
};

/// Judges again, under the relaxations that a device declared, a call that failed the strict bound.
Relaxed relax(const Attempt& attempt, Discrepancies strict, Relaxations declared);

}  // namespace opconform
