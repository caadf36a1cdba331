#include "harness/sweep/sweep.hpp"

#include <fmt/format.h>

#include <atomic>

#include "harness/explain/replay.hpp"
#include "harness/run/interruption.hpp"
#include "harness/session/blank_report.hpp"
#include "harness/session/progress.hpp"
#include "harness/session/tally.hpp"
#include "harness/session/task_queue.hpp"
#include "harness/sweep/block_judge.hpp"
#include "reports/wording.hpp"

namespace opconform {
namespace {

constexpr int64_t kDeathsBeforeSkipping = 3;
/// Blocks are taken a golden section apart, so that any stretch of turns spreads over all inputs:
/// shards cost the same, and the time left can be told. An odd step reaches all 2^n blocks.
int64_t block_at(int64_t turn, int64_t count) {
  return turn * (count * 618'034 / 1'000'000 | 1) % count;
}

/// One subject and choice of attributes. The reference is computed once for all its devices.
struct Course {
  std::unique_ptr<Blocks> blocks;
  std::vector<BlockJudge> judges;
  std::vector<Sweep> sweeps;
};

std::string attributes_text(const Attributes& attributes) {
  std::string text;
  for (const auto& [name, value] : attributes.entries())
    text += (text.empty() ? "" : " ") + name + "=" + attribute_text(value);
  return text;
}

Course course_of(const Bench& bench, const Plan& plan, const Report& blank, const Subject& subject,
                 const Attributes& attributes) {
  Course course{std::make_unique<Blocks>(subject, attributes, bench.conditions().seed)};
  for (size_t i = 0; i < bench.devices().size(); ++i) {
    Device& device = *bench.devices()[i];
    for (const Mode mode : plan.selection().modes()) {
      const Claim* claim =
          claim_for(device.claims_covering(subject, mode), course.blocks->description());
      if (claim == nullptr) continue;
      course.judges.push_back(
          {*course.blocks, device, claim, mode, bench.leniency(device, subject, mode)});
      course.sweeps.push_back({cell_key(device, subject, mode), attributes_text(attributes),
                               blank.devices[i].build, course.blocks->is_sampled()});
      break;
    }
  }
  return course;
}

class Sweeper {
 public:
  Sweeper(const SweepSettings& settings, int64_t blocks) : settings_(settings), blocks_(blocks) {}

  void run(Course& course) {
    const Shard shard = settings_.shard.value_or(Shard{});
    const int64_t count = course.blocks->count();
    std::atomic<int64_t> next = count * shard.index / shard.count;
    const int64_t end = count * (shard.index + 1) / shard.count;
    TaskQueue queue;
    for (size_t job = 0; job < settings_.jobs; ++job) {
      queue.push_back([&] {
        for (int64_t turn = 0; (turn = next++) < end;) run_block(course, block_at(turn, count));
      });
    }
    queue.run(settings_.jobs);
    for (size_t i = 0; i < course.judges.size() && shard.index == 0; ++i)
      course.judges[i].add_specials(course.sweeps[i]);
  }

 private:
  void run_block(Course& course, int64_t index) {
    throw_if_interrupted();
    const PreparedCase block = course.blocks->prepare(index);
    const int64_t inputs = block.calls[0].call.input(0).count();
    for (size_t i = 0; i < course.judges.size(); ++i) {
      Sweep& sweep = course.sweeps[i];
      std::unique_lock lock(mutex_);
      const bool skip = sweep.counts[Verdict::crash] + sweep.counts[Verdict::timeout] >=
                        kDeathsBeforeSkipping * inputs;
      lock.unlock();
      Sweep part;
      course.judges[i].add_block(index, block, skip, part);
      lock.lock();
      sweep.add(part);
      totals_ += part.counts;
    }
    const std::lock_guard lock(mutex_);
    ++done_;
    const double share = static_cast<double>(done_ * settings_.shard.value_or(Shard{}).count) /
                         static_cast<double>(blocks_);
    progress_.show(
        share, counted(totals_.total(), "input") + ", " + grouped(totals_.failures()) + " failed",
        course.sweeps[0].text());
  }

  const SweepSettings& settings_;
  int64_t blocks_;
  std::mutex mutex_;
  int64_t done_ = 0;
  Counts totals_;
  Progress progress_;
};

void add_replays(const Bench& bench, const BlockJudge& judge, Sweep& sweep) {
  const auto replay = [&](const std::string& id) {
    return replay_command(bench, judge.device, id, judge.mode);
  };
  if (sweep.worst_ulp > 0) sweep.worst.replay = replay(sweep.worst.case_id);
  for (SweepFailure& failure : sweep.failures) failure.replay = replay(failure.case_id);
}

}  // namespace

SweepReport run_sweeps(const Bench& bench, const Plan& plan, const SweepSettings& settings) {
  const auto start = std::chrono::steady_clock::now();
  const Report blank = blank_report(bench, plan);
  SweepReport report{blank.run};
  if (settings.shard) report.run.shards = {settings.shard->count, {settings.shard->index}};

  std::vector<Course> courses;
  int64_t blocks = 0;
  for (const Subject& subject : plan.subjects()) {
    if (!can_sweep(*subject.spec)) continue;
    for (const Attributes& attributes : settings.attributes
                                            ? std::vector{settings.attributes(*subject.spec)}
                                            : attributes_to_sweep(subject)) {
      Course course = course_of(bench, plan, blank, subject, attributes);
      if (course.judges.empty()) continue;
      blocks += course.blocks->count();
      courses.push_back(std::move(course));
    }
  }
  try {
    Sweeper sweeper(settings, blocks);
    for (Course& course : courses) sweeper.run(course);
  } catch (const Interrupted&) {
    report.run.complete = false;
  }

  for (Course& course : courses) {
    for (size_t i = 0; i < course.sweeps.size(); ++i)
      add_replays(bench, course.judges[i], report.sweeps.emplace_back(std::move(course.sweeps[i])));
  }
  for (const auto& device : bench.devices()) {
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
