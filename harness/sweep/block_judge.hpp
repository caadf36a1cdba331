#pragma once

#include "harness/judge/bench.hpp"
#include "harness/sweep/blocks.hpp"
#include "reports/sweep.hpp"

namespace opconform {

/// Runs blocks on one device, and judges each input as a run would. Borrows its arguments.
struct BlockJudge {
  const Blocks& blocks;
  Device& device;
  const Claim* claim;
  Mode mode;
  Leniency leniency;

  /// Adds the block to `sweep`. With `skip`, its inputs only count as skipped.
  void add_block(int64_t index, const PreparedCase& block, bool skip, Sweep& sweep) const;
  /// Tries the special values and the op's hard points one by one, to show what they give.
  void add_specials(Sweep& sweep) const;
};

}  // namespace opconform
