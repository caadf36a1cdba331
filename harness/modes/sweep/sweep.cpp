#include "harness/modes/sweep/sweep.hpp"

#include <fmt/format.h>

#include <atomic>

#include "harness/device/interruption.hpp"
#include "harness/modes/sweep/block_results.hpp"
#include "harness/pipeline/blank_report.hpp"
#include "harness/pipeline/progress.hpp"
#include "harness/pipeline/replay_command.hpp"
#include "harness/pipeline/task_queue.hpp"
#include "text/wording.hpp"

namespace opconform {
namespace {

constexpr int64_t kDeathsBeforeSkipping = 3;
/// Blocks are taken a golden section apart, so that any range of turns spreads over all
/// inputs: shards cost the same, and the time left can be told. An odd step reaches all 2^n blocks.
int64_t block_at(int64_t turn, int64_t count) {
  return turn * (count * 618'034 / 1'000'000 | 1) % count;
}

/// One subject and choice of attributes. The reference is computed once for all its devices.
struct SweepJob {
  std::unique_ptr<SweepBlocks> blocks;
  std::vector<DeviceTarget> targets;
  /// One per target.
  std::vector<Sweep> sweeps;
};

std::string attributes_text(const Attributes& attributes) {
  std::string text;
  for (const auto& [name, value] : attributes.entries())
    text += (text.empty() ? "" : " ") + name + "=" + attribute_text(value);
  return text;
}

SweepJob job_of(const RunContext& context, const Plan& plan, const Report& blank,
                const Subject& subject, const Attributes& attributes) {
  SweepJob job{std::make_unique<SweepBlocks>(subject, attributes, context.conditions().seed)};
  for (size_t i = 0; i < context.devices().size(); ++i) {
    Device& device = *context.devices()[i];
    for (const Mode mode : plan.selection().modes()) {
      DeviceTarget target = context.target(device, subject, mode);
      if (!target.takes(job.blocks->description())) continue;
      job.sweeps.push_back({target.key, attributes_text(attributes), blank.devices[i].build,
                            job.blocks->is_sampled()});
      job.targets.push_back(std::move(target));
      break;
    }
  }
  return job;
}

class Sweeper {
 public:
  Sweeper(const SweepSettings& settings, int64_t blocks) : settings_(settings), blocks_(blocks) {}

  void run(SweepJob& job) {
    const Shard shard = settings_.shard.value_or(Shard{});
    const int64_t count = job.blocks->count();
    std::atomic<int64_t> next = count * shard.index / shard.count;
    const int64_t end = count * (shard.index + 1) / shard.count;
    TaskQueue queue;
    for (size_t thread = 0; thread < settings_.jobs; ++thread) {
      queue.push_back([&] {
        for (int64_t turn = 0; (turn = next++) < end;) run_block(job, block_at(turn, count));
      });
    }
    queue.run(settings_.jobs);
    for (size_t i = 0; i < job.targets.size() && shard.index == 0; ++i)
      add_specials(*job.blocks, job.targets[i], job.sweeps[i]);
  }

 private:
  /// The job's targets, of which those that keep crashing skip their blocks.
  std::vector<DeviceTarget> targets_now(const SweepJob& job, int64_t inputs_per_block) {
    std::vector<DeviceTarget> targets = job.targets;
    const std::lock_guard lock(mutex_);
    for (size_t i = 0; i < targets.size(); ++i) {
      const Counts& counts = job.sweeps[i].counts;
      if (counts[Verdict::crash] + counts[Verdict::timeout] >=
          kDeathsBeforeSkipping * inputs_per_block)
        targets[i].skip_reason = "earlier blocks kept crashing";
    }
    return targets;
  }

  void run_block(SweepJob& job, int64_t index) {
    throw_if_interrupted();
    const PreparedCase block = job.blocks->prepare(index);
    const std::vector<DeviceTarget> targets =
        targets_now(job, block.calls[0].call.input(0).count());
    run_prepared({&block, 1}, pointers_to(targets), [&](const CaseRun& run) {
      const Sweep part = results_of_block(*job.blocks, index, run);
      const std::lock_guard lock(mutex_);
      job.sweeps[run.target_index].add(part);
      totals_ += part.counts;
    });
    const std::lock_guard lock(mutex_);
    ++done_;
    const double share = static_cast<double>(done_ * settings_.shard.value_or(Shard{}).count) /
                         static_cast<double>(blocks_);
    progress_.show(
        share, counted(totals_.total(), "input") + ", " + grouped(totals_.failures()) + " failed",
        job.sweeps[0].text());
  }

  const SweepSettings& settings_;
  int64_t blocks_;
  std::mutex mutex_;
  int64_t done_ = 0;
  Counts totals_;
  Progress progress_;
};

void add_replays(const RunContext& context, const DeviceTarget& target, Sweep& sweep) {
  const auto replay = [&](const std::string& id) {
    return replay_command(context, *target.device, id, target.mode);
  };
  if (sweep.worst_ulp > 0) sweep.worst.replay = replay(sweep.worst.case_id);
  for (SweepFailure& failure : sweep.failures) failure.replay = replay(failure.case_id);
}

}  // namespace

SweepReport run_sweeps(const RunContext& context, const Plan& plan, const SweepSettings& settings) {
  const auto start = std::chrono::steady_clock::now();
  const Report blank = blank_report(context, plan);
  SweepReport report{blank.run};
  if (settings.shard) report.run.shards = {settings.shard->count, {settings.shard->index}};

  std::vector<SweepJob> sweep_jobs;
  int64_t blocks = 0;
  for (const Subject& subject : plan.subjects()) {
    if (!can_sweep(subject)) continue;
    for (const Attributes& attributes : settings.attributes
                                            ? std::vector{settings.attributes(*subject.spec)}
                                            : attributes_to_sweep(subject)) {
      SweepJob job = job_of(context, plan, blank, subject, attributes);
      if (job.targets.empty()) continue;
      blocks += job.blocks->count();
      sweep_jobs.push_back(std::move(job));
    }
  }
  try {
    Sweeper sweeper(settings, blocks);
    for (SweepJob& job : sweep_jobs) sweeper.run(job);
  } catch (const Interrupted&) {
    report.run.complete = false;
  }

  for (SweepJob& job : sweep_jobs) {
    for (size_t i = 0; i < job.sweeps.size(); ++i)
      add_replays(context, job.targets[i], report.sweeps.emplace_back(std::move(job.sweeps[i])));
  }
  for (const auto& device : context.devices()) {
    const DeviceReport own = device->report();
    if (own.lost || (own.requested && !own.available))
      report.run.problems.push_back(own.name + (own.lost ? " was lost: " : " is unavailable: ") +
                                    own.reason);
  }
  report.run.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return report;
}

}  // namespace opconform
