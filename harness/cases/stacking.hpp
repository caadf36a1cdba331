#pragma once

#include "harness/cases/generators.hpp"

/// A tensor of billions of elements is too large to describe element by element. Its case is a
/// small call whose operands are stacked along their first axis, so that the right result is the
/// small call's, stacked likewise.
namespace opconform {

/// Inputs of the first one's rank are stacked, and the others are shared.
bool is_stacked(const Spec& spec, const CallCase& call, size_t input);

/// Whether the reference, given three copies of a dense forward call, gives three of its result.
bool can_stack(const Subject& subject, const CallCase& call);

/// In the deep tier: int8 calls past 2^31 and 2^32 elements.
void generate_stacks(Generation& generation);

}  // namespace opconform
