#pragma once

#include "harness/generate/generation.hpp"

/// A tensor of billions of elements is too large to describe element by element. Its case is a
/// small call whose operands are stacked along their first axis, so that the right result is the
/// small call's, stacked likewise.
namespace opconform {

/// Whether this is a dense forward call for which three stacked copies of the inputs give three
/// copies of the result, with bounds that are no wider.
bool can_stack(const Subject& subject, const CallCase& call);

/// In the deep tier, adds int8 calls of more than 2^31 and 2^32 elements. Specs list
/// their own calls in floats.
void generate_stacks(Generation& generation);

}  // namespace opconform
