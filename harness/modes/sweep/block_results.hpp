#pragma once

#include "harness/modes/sweep/blocks.hpp"
#include "harness/pipeline/pipeline.hpp"
#include "reports/sweep.hpp"

namespace opconform {

/// What one run of the block with this index adds to a sweep. Each input gets the verdict that
/// `opconform run` would give it.
Sweep results_of_block(const SweepBlocks& blocks, int64_t index, const CaseRun& run);

/// Tries the special values and the op's hard points one by one, to show what they give.
void add_specials(const SweepBlocks& blocks, const Target& target, Sweep& sweep);

}  // namespace opconform
