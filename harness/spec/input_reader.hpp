#pragma once

#include "harness/spec/spec_reader.hpp"

namespace opconform {

void read_inputs(const JsonNode& list, Spec& spec);

/// What can only be read once both inputs and attributes are known.
void read_cells_and_indices(const SpecSource& source, Spec& spec);

}  // namespace opconform
