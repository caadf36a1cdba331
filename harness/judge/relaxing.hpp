#pragma once

#include "harness/judge/discrepancy.hpp"

namespace opconform {

/// The result of judging a call under a device's relaxations.
struct Relaxed {
  /// The discrepancies that no declared relaxation covers.
  Discrepancies remaining;
  /// If none remain, a minimal set of relaxations that covers them all.
  Relaxations needed;
  /// False if the bound, as far as it had to be relaxed, would accept all zeros although the
  /// answer is not zero.
  bool constrains = true;
  /// The elements whose errors say nothing, since a relaxation lets them be lost altogether.
  std::vector<Place> freed;
};

/// Judges a call again, under the relaxations that a device declared. `strict` are its
/// discrepancies from the strict bound, and may be empty.
Relaxed relax(const DecodedCall& decoded, Discrepancies strict, Relaxations declared);

bool is_accepted_under(const DecodedCall& decoded, Relaxations relaxations);

}  // namespace opconform
