#pragma once

#include "harness/case/case.hpp"

namespace opconform {

/// A fact about a case on which a bug may depend, such as "the last extent of the second input is
/// over 64 and no multiple of it".
struct Trait {
  /// A hash of the fact.
  uint64_t key;
  /// How much the first case with this fact is worth.
  float weight;
};

/// Appends the case's traits. One may come twice.
void add_traits(const Case& test, std::vector<Trait>& traits);

/// A hash of all that a compiler sees of the call.
uint64_t compilation_of(const Case& test, const CallCase& call);

/// Whether a pass of this case alone would say something of its cell: it is one valid call with an
/// ordinary extent, on values that hide no error.
bool can_open_cell(const Case& test);

/// Whether a user wrote the case into a spec, as a valid call.
bool is_users_example(const Case& test);

}  // namespace opconform
