#pragma once

#include "harness/judge/discrepancy.hpp"

namespace opconform {

struct Relaxed {
  /// What no declared relaxation covers.
  Discrepancies remaining;
  /// If nothing remains, a smallest set that does.
  Relaxations needed;
  /// False if the bound, as far as it had to be relaxed, would accept all zeros although the
  /// answer is not zero.
  bool constrains = true;
  /// The elements whose errors say nothing, since a relaxation lets them be lost altogether.
  std::vector<Place> freed;
};

/// Judges again, under the relaxations that a device declared, a call with these discrepancies from
/// the strict bound. There may be none.
Relaxed relax(const DecodedCall& decoded, Discrepancies strict, Relaxations declared);

bool is_accepted_under(const DecodedCall& decoded, Relaxations relaxations);

}  // namespace opconform
