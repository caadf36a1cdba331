#include "harness/modes/run/schedule.hpp"

#include <algorithm>

namespace opconform {
namespace {

/// Records the cases from `first_due` on. Those before it run only in a subject's first chunk, and
/// only until each cell has shown that it is alive.
void run_and_record(BatchRun& run, ChunkPlace place, size_t first_due, RunState& state) {
  first_due = std::min(first_due, run.size());
  while (place.index == 0 && run.position() < first_due && !run.has_every_cell_answered())
    run.run(std::min(run.cases_per_slice(), first_due - run.position()));
  run.pass_over(first_due - run.position());
  place.cases = run.size();
  while (!run.is_done()) {
    const SliceOutcome outcome = run.run(run.cases_per_slice());
    state.record(outcome, place, run.position());
  }
  if (place.index == 0) run.give_up_dead_cells();
}

}  // namespace

void start_chunks(Share share, const std::function<bool(size_t index)>& is_finished,
                  const std::function<void(size_t index, bool is_due)>& run, TaskQueue& queue) {
  const auto is_due = [&](size_t index) { return index >= share.first && !is_finished(index); };
  run(0, is_due(0));
  // At the front, so that few subjects hold their cases in memory at once.
  for (size_t index = share.end; index-- > 1;) {
    if (is_due(index)) queue.push_front([run, index] { run(index, true); });
  }
}

void run_chunks(std::vector<Work>& work, const Division& division, const Plan& plan,
                BatchRunner& runner, size_t jobs, RunState& state) {
  TaskQueue queue;
  const auto start = [&](Work& subject, Share share) {
    runner.throw_if_over();
    const auto batches = std::make_shared<std::vector<Batch>>(subject.batches(plan));
    if (batches->empty()) return;
    share.end = std::min(share.end, batches->size());
    const auto run = [&, batches, share](size_t index, bool is_due) {
      BatchRun batch(runner, subject, std::move((*batches)[index]));
      run_and_record(batch, {subject.name(), index, share.end - share.first},
                     is_due ? state.cases_done(subject.name(), index) : SIZE_MAX, state);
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
