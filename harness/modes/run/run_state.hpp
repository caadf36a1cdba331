#pragma once

#include <atomic>
#include <chrono>
#include <mutex>

#include "harness/files/output_folder.hpp"
#include "harness/modes/run/batch_runner.hpp"
#include "harness/modes/run/case_record.hpp"
#include "harness/pipeline/progress.hpp"
#include "harness/pipeline/run_context.hpp"

namespace opconform {

/// Which chunk of a run a slice belongs to.
struct ChunkPlace {
  std::string subject;
  size_t index = 0;
  /// How many of the subject's chunks this run has.
  size_t chunks = 1;
  size_t cases = 0;
};

/// Some cases that a budget gave a cell, as positions in its Listing.
struct RanCases {
  CellKey cell;
  std::string tier;
  std::string digest;
  std::vector<size_t> positions;
};

/// The results and progress of a run. They are shown and saved now and then, between slices, so
/// that a run that is killed can be resumed. Safe to share between threads.
class RunState {
 public:
  /// Borrows `context` and `folder`. `blank` is the run's report before any case. With `resume`,
  /// continues the folder's unfinished run, and throws InputError if that was set up differently.
  RunState(const RunContext& context, Report blank, OutputFolder& folder, bool resume);

  [[nodiscard]] bool has_finished(const std::string& subject) const;
  [[nodiscard]] bool has_finished(const std::string& subject, size_t chunk) const;
  /// Of a chunk that was begun and not finished.
  [[nodiscard]] size_t cases_done(const std::string& subject, size_t chunk) const;
  [[nodiscard]] CellRecord record_of(const CellKey& cell) const;

  [[nodiscard]] bool has_cases() const { return has_cases_; }
  [[nodiscard]] bool has_failures() const { return has_failures_; }
  /// Those of a run that is resumed are not new.
  [[nodiscard]] bool has_new_failures() const { return has_new_failures_; }
  /// How long the run has taken, its earlier parts included.
  [[nodiscard]] double seconds() const;
  void add_seconds(double seconds) { blank_.run.seconds += seconds; }

  /// Adds an empty cell, since a claimed cell is reported even if none of its cases runs.
  void open_cell(const CellKey& key);
  /// Sets the total for the progress display.
  void expect_subjects(size_t count) { subjects_ = count; }
  /// For a run that has no chunks to count.
  void measure_progress_by(std::function<double()> share_done) {
    share_done_ = std::move(share_done);
  }
  /// Puts the cell on the budget's record. A count of 0 is for one that is not known yet.
  void note_cases_in_tier(const CellKey& cell, int64_t count);

  /// With this slice, the first `cases_done` cases of the chunk have run.
  void record(const SliceOutcome& outcome, const ChunkPlace& place, size_t cases_done);
  void record(const SliceOutcome& outcome, const std::vector<RanCases>& ran,
              const std::string& subject);

  /// Saves, and gives the report so far.
  Report close();

 private:
  using Clock = std::chrono::steady_clock;

  struct Done {
    std::set<int64_t> chunks;
    int64_t out_of = 0;
    /// For the chunks that are under way: how many cases have run.
    std::map<int64_t, int64_t> begun;
  };

  /// Resumes from a checkpoint. False if the saved run was set up differently and has no results to
  /// lose.
  bool take_up(const JsonNode& saved);
  /// `note_progress` is called under the lock, so that no checkpoint has one without the other.
  void add(const SliceOutcome& outcome, const std::string& subject,
           const std::function<void()>& note_progress);
  [[nodiscard]] std::string done_as_json() const;
  Report save();

  const RunContext& context_;
  OutputFolder& folder_;
  mutable std::mutex mutex_;
  Report blank_;
  Results results_;
  Counts totals_;
  std::map<std::string, Done> done_;
  BudgetRecord budget_;
  std::atomic<bool> has_cases_ = false;
  std::atomic<bool> has_failures_ = false;
  std::atomic<bool> has_new_failures_ = false;
  double subjects_done_ = 0;
  size_t subjects_ = 1;
  std::function<double()> share_done_;
  Clock::time_point next_save_;
  Clock::time_point start_ = Clock::now();
  std::optional<Progress> progress_{std::in_place};
};

}  // namespace opconform
