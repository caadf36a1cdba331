#pragma once

#include "harness/spec/spec_reader.hpp"

namespace opconform {

void read_inputs(const SpecSource& source, Spec& spec);

/// Reads the ranges of index inputs, and the dtypes of an op without inputs. Both need the
/// attributes to have been read.
void read_cells_and_indices(const SpecSource& source, Spec& spec);

}  // namespace opconform
