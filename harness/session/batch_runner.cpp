#include "harness/session/batch_runner.hpp"

#include "harness/run/interruption.hpp"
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
                    .output = execution.output,
                    .recorded = &judgement.recorded};
  for (const Failure& failure : judgement.failures) {
    record.kinds.push_back(failure.kind);
    if (is_failure(judgement.verdict)) record.footprints.push_back(&failure.footprint);
  }
  return record;
}

}  // namespace

void BatchRunner::run(Work& work, Batch batch, ChunkOutcome& outcome) {
  std::vector<Target*> targets;
  for (Target& target : work.targets) {
    if (!batch.is_for(target)) continue;
    targets.push_back(&target);
    Tally& tally = outcome.tallies.emplace_back(target.key, *target.device, whole_cells_);
    if (target.unlimited.empty()) continue;
    tally.note_limits(target.claims, work.subject);
    if (!batch.fitted_to.empty()) tally.add_fitted(std::ssize(batch.cases));
    for (const Case& test : batch.cases) {
      if (target.leaves_out(test)) tally.add_left_out(test);
    }
  }

  std::vector<PreparedCase> prepared;
  prepared.reserve(batch.cases.size());
  for (Case& test : batch.cases) {
    throw_if_interrupted();
    if (work.is_claimed(test)) prepared.push_back(prepare(std::move(test), seed_));
  }
  std::vector<std::optional<Precedent>> precedents(prepared.size());
  auto tally = outcome.tallies.end() - std::ssize(targets);
  for (Target* target : targets) {
    const std::vector<Job> jobs = jobs_for(prepared, target->claims, target->mode);
    std::vector<Execution> executions =
        target->is_hopeless ? std::vector<Execution>(
                                  jobs.size(), {.skipped = "no earlier case of this cell survived"})
                            : execute(*target->device, jobs, canaries_.of(*target->device, jobs));
    if (outcome.index == 0) target->is_hopeless = nothing_survived(jobs, executions);

    const JournalLines journal(target->key);
    for (size_t i = 0; i < jobs.size(); ++i) {
      std::optional<Precedent>& precedent = precedents[jobs[i].prepared - prepared.data()];
      Judgement judgement =
          judge(jobs[i], executions[i], target->leniency, precedent ? &*precedent : nullptr);
      canaries_.offer(*target->device, jobs[i], judgement);
      journal.append(record_of(jobs[i], executions[i], judgement), outcome.journal_lines);
      tally->add(jobs[i], executions[i], judgement);
      if (!precedent) precedent = {std::move(executions[i].replies), std::move(judgement)};
    }
    ++tally;
  }
}

}  // namespace opconform
