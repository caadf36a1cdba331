#pragma once

#include "harness/spec/names.hpp"
#include "reference/op.hpp"

namespace opconform {

/// Throws InputError if an output is beyond the limits on rank and elements. An attribute can make
/// an output of any size.
void check_output_limits(OutputTypes outputs, int64_t most = kMaxElements);

}  // namespace opconform
