#pragma once

#include "harness/modes/run/run_state.hpp"
#include "harness/modes/run/work.hpp"
#include "harness/pipeline/canaries.hpp"

namespace opconform {

/// Sends batches through the pipeline, and keeps a journal and a tally of each cell. Safe to share
/// between threads.
class BatchRunner {
 public:
  /// A known failure's share of a cell means something only in a run of `whole_cells`.
  BatchRunner(uint64_t seed, bool whole_cells) : seed_(seed), whole_cells_(whole_cells) {}

  /// Adds to the outcome's tallies and journal. A cell in which no case of the first chunk survives
  /// skips its other chunks.
  void run(Work& work, Batch batch, ChunkOutcome& outcome);

 private:
  uint64_t seed_;
  bool whole_cells_;
  Canaries canaries_;
};

}  // namespace opconform
