#pragma once

#include "harness/data/prepared.hpp"
#include "harness/judge/outcome.hpp"

namespace opconform {

/// Turns the outcome of a call that repeats slices into one of its distinct slices. Every element
/// is read, and if any copy is wrong, a wrong copy is kept.
void keep_extreme_copies(const Subject& subject, const PreparedCall& prepared,
                         CallOutcome& outcome);

}  // namespace opconform
