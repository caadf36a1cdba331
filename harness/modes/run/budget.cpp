#include "harness/modes/run/budget.hpp"

#include <deque>

#include "harness/case/random.hpp"
#include "harness/modes/run/budgeted_subject.hpp"
#include "harness/pipeline/task_queue.hpp"

namespace opconform {
namespace {

/// Of the time that is left. The first are small, so that bugs are found early in all cells, and
/// none is whole, since cells overdraw.
constexpr std::array<double, 3> kSharesOfRounds{1.0 / 16, 1.0 / 4, 3.0 / 4};
constexpr double kShareOfFirstListings = 0.02;
constexpr double kSecondsOfSlowCall = 0.02;

using BudgetedSubjects = std::deque<BudgetedSubject>;

/// More jobs than workers would only queue at slow devices, and evict one another's compilations.
size_t useful_jobs(const std::vector<BudgetedSubject*>& subjects, BudgetedRun& run, size_t jobs) {
  std::set<const Device*> devices;
  size_t workers = 0;
  for (const BudgetedSubject* subject : subjects) {
    for (const ClaimedCell& cell : subject->work().cells) {
      const Prices prices = run.prices_of(cell);
      if (prices.call + prices.compilation < kSecondsOfSlowCall) return jobs;
      if (devices.insert(cell.device).second) workers += cell.device->description().max_workers;
    }
  }
  return std::min(jobs, workers);
}

void run_round(const std::vector<BudgetedSubject*>& subjects, double seconds_per_cell,
               size_t jobs) {
  const size_t jobs_each = std::max<size_t>(jobs / subjects.size(), 1);
  TaskQueue queue;
  for (BudgetedSubject* subject : subjects) {
    queue.push_back([&, subject] {
      if (!subject->start_round(seconds_per_cell)) return;
      const auto spend = [subject, busy = std::make_shared<std::atomic<size_t>>(jobs_each)] {
        subject->spend();
        if (--*busy == 0) subject->end_round();
      };
      for (size_t i = 1; i < jobs_each; ++i) queue.push_front(spend);
      spend();
    });
  }
  queue.run(jobs);
}

void run_rounds(BudgetedSubjects& all, BudgetedRun& run, size_t jobs) {
  // How many seconds of work a second gave in the last round.
  double parallelism = 1;
  for (size_t round = 0;; ++round) {
    std::vector<BudgetedSubject*> open;
    size_t cells = 0;
    for (BudgetedSubject& subject : all) {
      const size_t own = subject.open_cells();
      if (own > 0) open.push_back(&subject);
      cells += own;
    }
    const double left = run.clock.seconds_for_cases();
    if (open.empty() || left <= 0) return;
    const double share = kSharesOfRounds[std::min(round, kSharesOfRounds.size() - 1)];
    const Stopwatch stopwatch;
    run.seconds_worked = 0;
    run_round(open, share * left * parallelism / static_cast<double>(cells),
              useful_jobs(open, run, jobs));
    parallelism = std::max(run.seconds_worked / stopwatch.seconds(), 1.0);
  }
}

}  // namespace

std::vector<Work*> breadth_first(std::vector<Work>& work, const std::optional<Shard>& shard) {
  const auto by_importance = [](const Work* one) {
    const Subject& subject = one->subject;
    return std::tuple(subject.spec, subject.dtype != DType::float32, subject.direction,
                      subject.dtype);
  };
  std::vector<Work*> by_op;
  by_op.reserve(work.size());
  for (Work& subject : work) by_op.push_back(&subject);
  std::ranges::sort(by_op, {}, by_importance);
  // Neighbours in the catalogue often share a kernel, so the ops are shuffled.
  std::multimap<std::pair<size_t, uint64_t>, Work*> ordered;
  std::map<const Spec*, size_t> seen;
  for (Work* one : by_op) {
    const Spec* spec = one->subject.spec;
    ordered.insert({{seen[spec]++, RandomKey().with(spec->name).bits()}, one});
  }
  std::vector<Work*> own;
  int64_t place = 0;
  for (const auto& [order, subject] : ordered) {
    if (!shard || place++ % shard->count == shard->index) own.push_back(subject);
  }
  return own;
}

void spend_budget(const std::vector<Work*>& work, const RunContext& context, const Plan& plan,
                  BudgetClock& clock, BatchRunner& runner, size_t jobs, RunState& state) {
  const Selection& selection = plan.selection();
  const Plan smoke = plan_in_tier(context, plan, Tier::smoke);
  const bool holds_smoke =
      selection.tier != Tier::smoke && selection.max_shapes == 0 && selection.graphs == 0;
  BudgetedRun run{plan, holds_smoke ? &smoke : nullptr, clock, runner, state};
  run.seconds_to_list_at_first = kShareOfFirstListings * clock.seconds_for_cases() /
                                 static_cast<double>(std::max<size_t>(work.size() / jobs, 1));
  state.measure_progress_by([&clock] { return clock.share_spent(); });

  // Reaching a cell matters more than diagnosing another.
  bool has_reached_all = false;
  const std::function<bool()> is_stopped = runner.must_stop;
  runner.must_stop = [&] {
    if (has_reached_all && state.has_failures()) clock.expect_diagnosis();
    return is_stopped() || (clock.seconds_for_cases() <= 0 && state.has_cases());
  };
  BudgetedSubjects subjects;
  TaskQueue queue;
  for (Work* one : work) {
    for (const ClaimedCell& cell : one->cells) {
      state.open_cell(cell.key);
      state.note_cases_in_tier(cell.key, 0);
    }
    queue.push_back([subject = &subjects.emplace_back(*one, run)] { subject->reach(); });
  }
  try {
    queue.run(jobs);
    has_reached_all = true;
    run_rounds(subjects, run, jobs);
  } catch (const Stopped&) {
    if (is_stopped()) throw;
  }
}

}  // namespace opconform
