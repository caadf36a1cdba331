#pragma once

#include "harness/modes/run/pace.hpp"
#include "harness/pipeline/canaries.hpp"
#include "harness/pipeline/tally.hpp"

namespace opconform {

/// Unwinds the jobs of a run that has no more use for them. Like Interrupted, it is no error.
struct Stopped {};

/// What some cases gave in one cell.
struct CellOutcome {
  const ClaimedCell* cell;
  Tally tally;
  /// The time on the device, and in the queue for it.
  double seconds = 0;
  double seconds_waited = 0;
  int64_t deaths = 0;
  bool answered_a_valid_call = false;
};

/// What some cases gave in all their cells.
struct SliceOutcome {
  std::string journal_lines;
  std::vector<CellOutcome> cells;
};

/// What the batches of one run share. Safe to share between threads.
struct BatchRunner {
  uint64_t seed = 0;
  /// Each cell runs all its cases. Only then does a known failure's share of a cell mean anything.
  bool whole_cells = false;
  /// Cases that simply pass get a line too.
  bool whole_journal = true;
  /// Asked before cases go to a device.
  std::function<bool()> must_stop = [] { return false; };
  Canaries canaries;
  Pace pace;

  /// Throws Interrupted or Stopped if the run is to go no further.
  void throw_if_over() const;
};

/// Sends one batch through the pipeline, a slice at a time, so that a slow device has results
/// early. Where the slices end changes no verdict.
class BatchRun {
 public:
  /// Borrows `runner` and `work`.
  BatchRun(BatchRunner& runner, Work& work, Batch batch);
  BatchRun(const BatchRun&) = delete;
  BatchRun& operator=(const BatchRun&) = delete;
  ~BatchRun();

  /// How many cases have been run or passed over.
  [[nodiscard]] size_t position() const { return position_; }
  [[nodiscard]] size_t size() const { return batch_.cases.size(); }
  [[nodiscard]] bool is_done() const { return position_ >= size(); }
  void pass_over(size_t cases) { position_ += cases; }

  /// How many cases are likely to take kSecondsPerSlice. At least 1.
  [[nodiscard]] size_t cases_per_slice() const;
  /// Runs the next cases, but no more than are left. Throws Interrupted or Stopped.
  SliceOutcome run(size_t cases);

  [[nodiscard]] bool has_every_cell_answered() const;
  /// Makes each cell in which the batch only crashed or hung skip its further cases.
  void give_up_dead_cells();

 private:
  class CellTarget;

  BatchRunner& runner_;
  Batch batch_;
  std::vector<CellTarget> targets_;
  size_t position_ = 0;
};

}  // namespace opconform
