#include "harness/modes/run/schedule.hpp"

#include <algorithm>

#include "harness/device/interruption.hpp"
#include "harness/modes/run/batch_runner.hpp"
#include "harness/pipeline/task_queue.hpp"

namespace opconform {
namespace {

/// A subject's first chunk runs alone and the others after it, so that what is skipped does not
/// depend on the number of jobs. A shard or a resumed run that need not record the first chunk
/// still runs it, to skip the same cases.
class Schedule {
 public:
  Schedule(const Plan& plan, uint64_t seed, RunState& state)
      : plan_(plan), runner_(seed, plan.takes_whole_cells()), state_(state) {}

  void add(Work& work, Share share) {
    for (const ClaimedCell& cell : work.cells) state_.open_cell(cell.key);
    if (!state_.has_finished(work.name()))
      queue_.push_back([this, &work, share] { start(work, share); });
  }
  void run(size_t jobs) { queue_.run(jobs); }

 private:
  void start(Work& work, Share share) {
    throw_if_interrupted();
    const auto chunks = std::make_shared<std::vector<Batch>>(work.batches(plan_));
    if (chunks->empty()) return;
    share.end = std::min(share.end, chunks->size());
    const auto is_due = [&](size_t index) {
      return index >= share.first && !state_.has_finished(work.name(), index);
    };
    const auto outcome_of = [this, &work, chunks, share](size_t index) {
      ChunkOutcome outcome{work.name(), index, share.end - share.first};
      runner_.run(work, std::move((*chunks)[index]), outcome);
      return outcome;
    };
    const ChunkOutcome first = outcome_of(0);
    if (is_due(0)) state_.record(first);
    for (size_t index = share.end; index-- > 1;) {
      if (is_due(index))
        queue_.push_front([this, outcome_of, index] { state_.record(outcome_of(index)); });
    }
  }

  const Plan& plan_;
  BatchRunner runner_;
  RunState& state_;
  TaskQueue queue_;
};

}  // namespace

void run_chunks(std::vector<Work>& work, const Division& division, const Plan& plan, uint64_t seed,
                size_t jobs, RunState& state) {
  Schedule schedule(plan, seed, state);
  state.expect_subjects(work.size() - std::ranges::count_if(division.shares, [](const auto& share) {
                          return !share;
                        }));
  for (size_t i = 0; i < work.size(); ++i) {
    if (division.shares[i]) schedule.add(work[i], *division.shares[i]);
  }
  schedule.run(jobs);
}

}  // namespace opconform
