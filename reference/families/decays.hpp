#pragma once

#include "reference/families/rows.hpp"

namespace opconform {

/// exp(x), which a kernel may find as exp2(x * log2(e)).
Ball exp_in_either_base(Ball x);

/// The factors by which the state of a recurrence decays at each step, from their logarithms.
///
/// A chunked kernel finds the decay between two steps from the difference of two running sums of
/// the logarithms, and so loses a few roundings of those sums. That is allowed for chunks of up to
/// `chunk` steps, as long as the sums are small enough to leave the difference most of its digits.
Row decays_from_logs(const Row& logs, int64_t chunk);

}  // namespace opconform
