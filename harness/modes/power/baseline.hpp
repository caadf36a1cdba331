#pragma once

#include "harness/modes/power/faulty_runs.hpp"

namespace opconform {

/// Whether a conventional test of the cell fails: five random dense shapes with uniform data,
/// compared with a common absolute and relative tolerance.
bool fails_baseline(const RunContext& context, Device& faulty, const Subject& subject);

}  // namespace opconform
