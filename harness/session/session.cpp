#include "harness/session/session.hpp"

#include "harness/explain/diagnosis.hpp"
#include "harness/run/interruption.hpp"
#include "harness/session/canaries.hpp"
#include "harness/session/progress.hpp"
#include "harness/session/tally.hpp"
#include "harness/session/task_queue.hpp"
#include "harness/spec/names.hpp"
#include "reports/formats.hpp"

namespace opconform {
namespace {

/// One device and mode that claim a subject.
struct Target {
  Device* device;
  Mode mode;
  CellKey key;
  std::vector<const Claim*> claims;
  Leniency leniency;
  /// Nothing in the first chunk survived, so the others are skipped.
  bool is_hopeless = false;
};

/// A subject's chunks. The first runs alone and the others after it, so that what is skipped does
/// not depend on the number of jobs.
struct Work {
  std::vector<Target> targets;
  std::vector<Chunk> chunks;

  [[nodiscard]] bool is_claimed(const Case& test) const {
    return std::ranges::any_of(
        targets, [&](const Target& target) { return claim_for(target.claims, test) != nullptr; });
  }
};

bool nothing_survived(const std::vector<Job>& jobs, const std::vector<Execution>& executions) {
  size_t deaths = 0;
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (!executions[i].replies.empty() && !jobs[i].prepared->test.invalid) return false;
    deaths += executions[i].death ? 1 : 0;
  }
  return deaths > 1;
}

CaseRecord record_of(const CellKey& key, const Job& job, const Execution& execution,
                     const Judgement& judgement) {
  CaseRecord record{key,
                    job.prepared->test.id,
                    judgement.verdict,
                    {},
                    judgement.message(),
                    judgement.implementation,
                    judgement.relaxations.names(),
                    judgement.has_numeric_gradient,
                    execution.output};
  for (const Failure& failure : judgement.failures) record.kinds.push_back(failure.kind);
  return record;
}

class Session {
 public:
  Session(const Bench& bench, const Plan& plan, Journal& journal)
      : bench_(bench), plan_(plan), journal_(journal) {}

  void run(size_t jobs) {
    for (const Subject& subject : plan_.subjects()) {
      auto work = std::make_shared<Work>(Work{targets_of(subject)});
      if (work->targets.empty()) continue;
      ++subjects_;
      for (const Target& target : work->targets) {
        if (plan_.selection().case_ids.empty() || claims_any(target, cases_of(subject, *work)))
          tally_.open_cell(target.key, target.leniency);
      }
      queue_.push_back([this, subject, work] { start(subject, work); });
    }
    queue_.run(jobs);
  }

  [[nodiscard]] const Tally& tally() const { return tally_; }

 private:
  [[nodiscard]] std::vector<Case> cases_of(const Subject& subject, const Work& work) const {
    return plan_.cases_of(subject, [&](const Case& test) { return work.is_claimed(test); });
  }

  static bool claims_any(const Target& target, const std::vector<Case>& cases) {
    return std::ranges::any_of(
        cases, [&](const Case& test) { return claim_for(target.claims, test) != nullptr; });
  }

  [[nodiscard]] std::vector<Target> targets_of(const Subject& subject) const {
    std::vector<Target> targets;
    for (const auto& device : bench_.devices()) {
      for (const Mode mode : plan_.selection().modes()) {
        std::vector<const Claim*> claims = device->claims_covering(subject, mode);
        if (!claims.empty())
          targets.push_back({device.get(), mode, cell_key(*device, subject, mode),
                             std::move(claims), bench_.leniency(*device, subject, mode)});
      }
    }
    return targets;
  }

  void start(const Subject& subject, const std::shared_ptr<Work>& work) {
    work->chunks = cut_into_chunks(cases_of(subject, *work));
    if (work->chunks.empty()) return;
    run_chunk(*work, 0);
    for (size_t index = work->chunks.size(); index-- > 1;)
      queue_.push_front([this, work, index] { run_chunk(*work, index); });
  }

  void run_chunk(Work& work, size_t index) {
    std::deque<PreparedCase> prepared;
    for (Case& test : std::exchange(work.chunks[index], {})) {
      throw_if_interrupted();
      if (work.is_claimed(test))
        prepared.push_back(prepare(std::move(test), bench_.conditions().seed));
    }
    for (Target& target : work.targets) {
      std::vector<Job> jobs;
      for (const PreparedCase& one : prepared) {
        if (const Claim* claim = claim_for(target.claims, one.test))
          jobs.push_back({&one, claim, target.mode});
      }
      const std::vector<Execution> executions =
          target.is_hopeless
              ? std::vector<Execution>(jobs.size(),
                                       {.skipped = "no earlier case of this cell survived"})
              : execute(*target.device, jobs, canaries_.of(*target.device, jobs));
      if (index == 0) target.is_hopeless = nothing_survived(jobs, executions);
      record(target, jobs, executions);
    }
    const std::lock_guard lock(mutex_);
    done_ += 1.0 / static_cast<double>(work.chunks.size() * subjects_);
    progress_.show(done_, tally_.totals(), work.targets.front().key.op);
  }

  void record(const Target& target, const std::vector<Job>& jobs,
              const std::vector<Execution>& executions) {
    std::vector<Judgement> judgements;
    std::string lines;
    for (size_t i = 0; i < jobs.size(); ++i) {
      const Judgement& judgement =
          judgements.emplace_back(judge(jobs[i], executions[i], target.leniency));
      canaries_.offer(*target.device, jobs[i], judgement);
      lines += to_json_line(record_of(target.key, jobs[i], executions[i], judgement));
    }
    const std::lock_guard lock(mutex_);
    journal_.append(lines);
    for (size_t i = 0; i < jobs.size(); ++i)
      tally_.add(target.key, *target.device, jobs[i], executions[i], judgements[i]);
  }

  const Bench& bench_;
  const Plan& plan_;
  TaskQueue queue_;
  Canaries canaries_;
  size_t subjects_ = 0;

  std::mutex mutex_;
  Journal& journal_;
  Tally tally_;
  Progress progress_;
  double done_ = 0;
};

std::vector<OpReport> ops_of(const Plan& plan) {
  std::vector<OpReport> ops;
  for (const Subject& subject : plan.subjects()) {
    if (ops.empty() || ops.back().name != subject.spec->name)
      ops.push_back({subject.spec->name, subject.spec->family});
    if (std::ranges::count(ops.back().dtypes, name_of(subject.dtype)) == 0)
      ops.back().dtypes.emplace_back(name_of(subject.dtype));
  }
  return ops;
}

}  // namespace

Report run_session(const Bench& bench, const Plan& plan, size_t jobs, Journal& journal) {
  const auto start = std::chrono::steady_clock::now();
  const Selection& selection = plan.selection();
  Report report{.run = {.opconform_version = OPCONFORM_VERSION,
                        .seed = bench.conditions().seed,
                        .tier = kTierNames[static_cast<size_t>(selection.tier)],
                        .strict = bench.conditions().strict,
                        .replaced_specs = bench.catalogue().replaced()},
                .ops = ops_of(plan)};
  {
    Session session(bench, plan, journal);
    try {
      session.run(jobs);
    } catch (const Interrupted&) {
      report.run.complete = false;
    }
    const bool narrowed = !selection.case_ids.empty() || !selection.dtypes.empty() ||
                          selection.direction || selection.mode || selection.max_shapes != 0;
    session.tally().report(bench, report.run.complete && selection.tier != Tier::smoke && !narrowed,
                           report);
  }
  for (const auto& device : bench.devices()) {
    DeviceReport& own = report.devices.emplace_back(device->report());
    for (const std::string& op : plan.unknown_ops_of(*device)) {
      own.unknown_claims.push_back("a claim was not tested (an op of your own needs --specs): " +
                                   unknown_name("op", op, names_of(bench.catalogue().specs())));
    }
  }
  diagnose(bench, report.findings);
  report.run.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return report;
}

}  // namespace opconform
