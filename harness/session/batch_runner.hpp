#pragma once

#include "harness/session/canaries.hpp"
#include "harness/session/ledger.hpp"
#include "harness/session/work.hpp"

namespace opconform {

/// Prepares a batch once, and runs and judges it on each of its targets. Safe to share between
/// threads.
class BatchRunner {
 public:
  /// A known failure's share of a cell means something only in a run of `whole_cells`.
  BatchRunner(uint64_t seed, bool whole_cells) : seed_(seed), whole_cells_(whole_cells) {}

  /// Adds to the outcome's tallies and journal. The one of index 0 decides who is hopeless.
  void run(Work& work, Batch batch, ChunkOutcome& outcome);

 private:
  uint64_t seed_;
  bool whole_cells_;
  Canaries canaries_;
};

}  // namespace opconform
