#include "harness/modes/run/schedule.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <random>

#include "harness/device/interruption.hpp"
#include "harness/modes/run/batch_runner.hpp"

namespace opconform {
namespace {

/// Shares the time of a run equally among its subjects. What one leaves goes to those after it.
class Budget {
 public:
  Budget(double seconds, int64_t subjects, size_t jobs)
      : seconds_(seconds), subjects_left_(subjects), jobs_(static_cast<int64_t>(jobs)) {}

  [[nodiscard]] double elapsed() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

  /// The elapsed time at which a subject that starts now must stop.
  double next_deadline() {
    if (seconds_ == 0) return kInfinity;
    const int64_t rounds = (subjects_left_-- + jobs_ - 1) / jobs_;
    return elapsed() + (seconds_ - elapsed()) / static_cast<double>(rounds);
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double seconds_;
  std::atomic<int64_t> subjects_left_;
  int64_t jobs_;
};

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

void run_chunks(std::vector<Work>& work, const Division& division, const Plan& plan, uint64_t seed,
                size_t jobs, RunState& state) {
  BatchRunner runner(seed, plan.takes_whole_cells());
  TaskQueue queue;
  const int64_t subjects =
      std::ranges::count_if(division.shares, [](const auto& share) { return share.has_value(); });
  Budget budget(plan.selection().budget_seconds, subjects, jobs);
  const auto start = [&](Work& subject, Share share) {
    throw_if_interrupted();
    const auto batches = std::make_shared<std::vector<Batch>>(subject.batches(plan));
    if (batches->empty()) return;
    const double deadline = budget.next_deadline();
    // The chunks that fit in a budget are to come from every generator.
    if (deadline < kInfinity)
      std::shuffle(batches->begin() + 1, batches->end(), std::mt19937_64(seed));
    share.end = std::min(share.end, batches->size());
    const auto run = [&, batches, share, deadline](size_t index, bool is_due) {
      if (index > 0 && budget.elapsed() > deadline) return;
      ChunkOutcome outcome{subject.name(), index, share.end - share.first};
      runner.run(subject, std::move((*batches)[index]), outcome);
      if (is_due) state.record(outcome);
    };
    start_chunks(
        share, [&](size_t index) { return state.has_finished(subject.name(), index); }, run, queue);
  };
  state.expect_subjects(subjects);
  for (size_t i = 0; i < work.size(); ++i) {
    if (!division.shares[i]) continue;
    for (const ClaimedCell& cell : work[i].cells) state.open_cell(cell.key);
    if (!state.has_finished(work[i].name()))
      queue.push_back([&, i] { start(work[i], *division.shares[i]); });
  }
  queue.run(jobs);
}

}  // namespace opconform
