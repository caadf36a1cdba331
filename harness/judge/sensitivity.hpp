#pragma once

#include "harness/data/prepared.hpp"

namespace opconform {

/// How sharp the bounds of a call are for a device with these relaxations: the least share by which
/// any one result, if all its elements were that much too large, would surely be refused. Zero if
/// all results are integers, and infinite if some result could be off by any share.
double smallest_error_caught(const Subject& subject, const PreparedCall& prepared,
                             Relaxations declared);

}  // namespace opconform
