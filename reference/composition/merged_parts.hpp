#pragma once

#include "reference/composition/composition.hpp"

namespace opconform {

/// The finest parts of one input that no step mixes.
IndependentParts merged_parts(const Composition& composition, const Call& call, size_t input);

}  // namespace opconform
