#pragma once

#include "harness/power/trials.hpp"

namespace opconform {

/// Whether a conventional test of the cell fails: five random dense shapes with uniform data,
/// compared with a common absolute and relative tolerance.
bool fails_baseline(const Bench& bench, Device& faulty, const Subject& subject);

}  // namespace opconform
