#pragma once

#include "reference/composition/composition.hpp"

namespace opconform {

/// The IndependentParts of one input of a composed op: the smallest groups of elements that no step
/// mixes.
IndependentParts merged_parts(const Composition& composition, const Call& call, size_t input);

}  // namespace opconform
