#include "harness/session/schedule.hpp"

#include <algorithm>

#include "harness/run/interruption.hpp"
#include "harness/session/canaries.hpp"
#include "harness/session/task_queue.hpp"
#include "reports/journal_lines.hpp"

namespace opconform {
namespace {

bool nothing_survived(const std::vector<Job>& jobs, const std::vector<Execution>& executions) {
  size_t deaths = 0;
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (!executions[i].replies.empty() && !jobs[i].prepared->test.invalid) return false;
    deaths += executions[i].death ? 1 : 0;
  }
  return deaths > 1;
}

CaseRecord record_of(const Job& job, const Execution& execution, const Judgement& judgement) {
  CaseRecord record{.id = job.prepared->test.id,
                    .verdict = judgement.verdict,
                    .message = judgement.message(),
                    .implementation = judgement.implementation,
                    .relaxations = judgement.relaxations.names(),
                    .numeric_gradient = judgement.has_numeric_gradient,
                    .output = execution.output};
  for (const Failure& failure : judgement.failures) {
    record.kinds.push_back(failure.kind);
    if (is_failure(judgement.verdict)) record.footprints.push_back(&failure.footprint);
  }
  return record;
}

/// A subject's first chunk runs alone and the others after it, so that what is skipped does not
/// depend on the number of jobs. A shard or a resumed run that lacks it runs it for that alone.
class Schedule {
 public:
  Schedule(const Plan& plan, uint64_t seed, Ledger& ledger)
      : plan_(plan), seed_(seed), ledger_(ledger) {}

  void add(Work& work, Share share) {
    for (const Target& target : work.targets) ledger_.open_cell(target.key);
    if (!ledger_.has_finished(work.name()))
      queue_.push_back([this, &work, share] { start(work, share); });
  }
  void run(size_t jobs) { queue_.run(jobs); }

 private:
  void start(Work& work, Share share) {
    throw_if_interrupted();
    const auto chunks = std::make_shared<std::vector<Chunk>>(work.chunks(plan_));
    if (chunks->empty()) return;
    share.end = std::min(share.end, chunks->size());
    const auto is_due = [&](size_t index) {
      return index >= share.first && !ledger_.has_finished(work.name(), index);
    };
    const auto outcome_of = [this, &work, chunks, share](size_t index) {
      ChunkOutcome outcome{work.name(), index, share.end - share.first};
      run_chunk(work, std::move((*chunks)[index]), outcome);
      return outcome;
    };
    const ChunkOutcome first = outcome_of(0);
    if (is_due(0)) ledger_.record(first);
    for (size_t index = share.end; index-- > 1;) {
      if (is_due(index))
        queue_.push_front([this, outcome_of, index] { ledger_.record(outcome_of(index)); });
    }
  }

  void run_chunk(Work& work, Chunk chunk, ChunkOutcome& outcome) {
    std::vector<PreparedCase> prepared;
    prepared.reserve(chunk.size());
    for (Case& test : chunk) {
      throw_if_interrupted();
      if (work.is_claimed(test)) prepared.push_back(prepare(std::move(test), seed_));
    }
    std::vector<std::optional<Precedent>> precedents(prepared.size());
    for (Target& target : work.targets) {
      const std::vector<Job> jobs = jobs_for(prepared, target.claims, target.mode);
      std::vector<Execution> executions =
          target.is_hopeless
              ? std::vector<Execution>(jobs.size(),
                                       {.skipped = "no earlier case of this cell survived"})
              : execute(*target.device, jobs, canaries_.of(*target.device, jobs));
      if (outcome.index == 0) target.is_hopeless = nothing_survived(jobs, executions);

      Tally& tally = outcome.tallies.emplace_back(target.key, *target.device);
      const JournalLines journal(target.key);
      for (size_t i = 0; i < jobs.size(); ++i) {
        std::optional<Precedent>& precedent = precedents[jobs[i].prepared - prepared.data()];
        Judgement judgement =
            judge(jobs[i], executions[i], target.leniency, precedent ? &*precedent : nullptr);
        canaries_.offer(*target.device, jobs[i], judgement);
        journal.append(record_of(jobs[i], executions[i], judgement), outcome.journal_lines);
        tally.add(jobs[i], executions[i], judgement);
        if (!precedent) precedent = {std::move(executions[i].replies), std::move(judgement)};
      }
    }
  }

  const Plan& plan_;
  uint64_t seed_;
  Ledger& ledger_;
  TaskQueue queue_;
  Canaries canaries_;
};

}  // namespace

void run_chunks(std::vector<Work>& work, const Division& division, const Plan& plan, uint64_t seed,
                size_t jobs, Ledger& ledger) {
  Schedule schedule(plan, seed, ledger);
  ledger.expect_subjects(
      work.size() -
      std::ranges::count_if(division.shares, [](const auto& share) { return !share; }));
  for (size_t i = 0; i < work.size(); ++i) {
    if (division.shares[i]) schedule.add(work[i], *division.shares[i]);
  }
  schedule.run(jobs);
}

}  // namespace opconform
