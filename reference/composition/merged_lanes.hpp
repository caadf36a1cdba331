#pragma once

#include "reference/composition/composition.hpp"

namespace opconform {

/// The finest lanes of one input that no step mixes.
Lanes merged_lanes(const Composition& composition, const Call& call, size_t input);

}  // namespace opconform
