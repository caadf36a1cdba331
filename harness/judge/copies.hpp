#pragma once

#include "harness/data/prepared.hpp"
#include "harness/judge/outcome.hpp"

namespace opconform {

/// Turns the outcome of a call that repeats slices into one of its distinct slices. Every element
/// is read, and if any copy is wrong, a wrong copy is kept.
void keep_extreme_copies(const Subject& subject, const PreparedCall& prepared,
                         CallOutcome& outcome);

/// The same for a stacked call, each of whose results holds one or more copies in a row.
void keep_extremes_of_stack(const Subject& subject, const PreparedCall& prepared,
                            CallOutcome& outcome);

}  // namespace opconform
