#pragma once

#include "harness/modes/run/run_state.hpp"
#include "harness/modes/run/work.hpp"
#include "harness/pipeline/canaries.hpp"

namespace opconform {

/// Sends batches through the pipeline, and keeps a journal and a tally of each cell. Safe to share
/// between threads.
class BatchRunner {
 public:
  /// `whole_cells` says that each cell runs all its cases. Only then does a known failure's share
  /// of a cell mean anything.
  BatchRunner(uint64_t seed, bool whole_cells) : seed_(seed), whole_cells_(whole_cells) {}

  /// Runs the batch, and adds to the outcome's tallies and journal. A cell in which the first chunk
  /// only crashes or hangs skips its other chunks.
  void run(Work& work, Batch batch, ChunkOutcome& outcome);

 private:
  uint64_t seed_;
  bool whole_cells_;
  Canaries canaries_;
};

}  // namespace opconform
