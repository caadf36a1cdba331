#pragma once

#include "reference/op.hpp"

namespace opconform {

/// Throws InputError if a case could not hold these. An attribute can make them of any size.
void check_output_limits(OutputTypes outputs);

}  // namespace opconform
