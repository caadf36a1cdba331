#include "harness/modes/run/schedule.hpp"

#include <algorithm>

#include "harness/device/interruption.hpp"
#include "harness/modes/run/batch_runner.hpp"

namespace opconform {

void start_chunks(Share share, const std::function<bool(size_t index)>& is_finished,
                  const std::function<void(size_t index, bool is_due)>& run, TaskQueue& queue) {
  const auto is_due = [&](size_t index) { return index >= share.first && !is_finished(index); };
  run(0, is_due(0));
  // At the front, so that few subjects hold their cases in memory at once.
  for (size_t index = share.end; index-- > 1;) {
    if (is_due(index)) queue.push_front([run, index] { run(index, true); });
  }
}

void run_chunks(std::vector<Work>& work, const Division& division, const Plan& plan, uint64_t seed,
                size_t jobs, RunState& state) {
  BatchRunner runner(seed, plan.takes_whole_cells());
  TaskQueue queue;
  const auto start = [&](Work& subject, Share share) {
    throw_if_interrupted();
    const auto batches = std::make_shared<std::vector<Batch>>(subject.batches(plan));
    if (batches->empty()) return;
    share.end = std::min(share.end, batches->size());
    const auto run = [&runner, &state, &subject, batches, share](size_t index, bool is_due) {
      ChunkOutcome outcome{subject.name(), index, share.end - share.first};
      runner.run(subject, std::move((*batches)[index]), outcome);
      if (is_due) state.record(outcome);
    };
    start_chunks(
        share, [&](size_t index) { return state.has_finished(subject.name(), index); }, run, queue);
  };
  state.expect_subjects(
      std::ranges::count_if(division.shares, [](const auto& share) { return share.has_value(); }));
  for (size_t i = 0; i < work.size(); ++i) {
    if (!division.shares[i]) continue;
    for (const ClaimedCell& cell : work[i].cells) state.open_cell(cell.key);
    if (!state.has_finished(work[i].name()))
      queue.push_back([&, i] { start(work[i], *division.shares[i]); });
  }
  queue.run(jobs);
}

}  // namespace opconform
