#pragma once

#include <chrono>
#include <mutex>

#include "harness/files/output_folder.hpp"
#include "harness/pipeline/progress.hpp"
#include "harness/pipeline/run_context.hpp"
#include "harness/pipeline/tally.hpp"

namespace opconform {

/// What one chunk gave on all its devices.
struct ChunkOutcome {
  std::string subject;
  size_t index = 0;
  /// How many of the subject's chunks this run has.
  size_t chunks = 1;
  std::string journal_lines;
  std::vector<Tally> tallies;
};

/// The results and progress of a run. They are saved now and then, between whole chunks, so that a
/// run that is killed can be resumed. Safe to share between threads.
class RunState {
 public:
  /// Borrows `context` and `folder`. `blank` is the run's report before any case. With `resume`,
  /// continues the folder's unfinished run, and throws InputError if that was set up differently.
  RunState(const RunContext& context, Report blank, OutputFolder& folder, bool resume);

  [[nodiscard]] bool has_finished(const std::string& subject) const;
  [[nodiscard]] bool has_finished(const std::string& subject, size_t chunk) const;

  /// Adds an empty cell, since a claimed cell is reported even if none of its cases runs.
  void open_cell(const CellKey& key);
  /// Sets the total for the progress display.
  void expect_subjects(size_t count) { subjects_ = count; }
  void record(const ChunkOutcome& outcome);

  /// Saves, and gives the report so far.
  Report close();

 private:
  using Clock = std::chrono::steady_clock;

  struct Done {
    std::set<int64_t> chunks;
    int64_t out_of = 0;
  };

  /// Resumes from a checkpoint. False if the saved run was set up differently and has no results to
  /// lose.
  bool take_up(const JsonNode& saved);
  Report save();

  const RunContext& context_;
  OutputFolder& folder_;
  mutable std::mutex mutex_;
  Report blank_;
  Results results_;
  Counts totals_;
  std::map<std::string, Done> done_;
  double subjects_done_ = 0;
  size_t subjects_ = 1;
  Clock::time_point next_save_;
  Clock::time_point start_ = Clock::now();
  std::optional<Progress> progress_{std::in_place};
};

}  // namespace opconform
