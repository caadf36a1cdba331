#pragma once

#include "reference/op.hpp"

namespace opconform {

/// Throws InputError if an output is beyond the limits on rank and elements. An attribute can make
/// an output of any size.
void check_output_limits(OutputTypes outputs);

}  // namespace opconform
