#include "harness/device/execution.hpp"

#include <algorithm>
#include <cstdlib>

#include "harness/device/graph_claim.hpp"
#include "harness/device/orphans.hpp"
#include "harness/device/reply.hpp"
#include "harness/device/request.hpp"
#include "harness/device/stacks.hpp"
#include "harness/files/memory.hpp"
#include "harness/judge/copies.hpp"

namespace opconform {
namespace {

/// After this many deaths in a row within a shape class, the chunk gives up on that class.
constexpr int kDeathsBeforeSkipping = 3;
constexpr double kPatienceWithHugeCalls = 10;

Promises promises_of(const Job& job) {
  const Relaxations own = job.claim->relaxations();
  const GraphClaim* graphs = job.claim->graphs();
  return {graphs == nullptr ? own : graphs->with_those_of_steps(own, job.prepared->test),
          job.mode == Mode::graph && !job.claim->has_feature(OC_HOST_SHAPES)};
}

bool is_huge_call(const Job& job) {
  constexpr int64_t kCostOfHuge = 1 << 27;
  const Case& test = job.prepared->test;
  return copies_of(job) > 1 || (!test.invalid && test.elements() > 1 << 20 &&
                                bulk_cost_of(*test.subject.spec, test.calls.front()) > kCostOfHuge);
}

/// Runs jobs until they or the worker end, and returns an execution for each that started.
std::vector<Execution> run_jobs(Worker& worker, const Device& device,
                                const std::vector<Job>& jobs) {
  // Huge calls take turns, since each needs much of the machine's memory.
  static std::mutex turn;
  const bool is_huge = std::ranges::any_of(jobs, is_huge_call);
  const auto lock = is_huge ? std::unique_lock(turn) : std::unique_lock<std::mutex>();
  wire::Bytes frames;
  size_t bytes = 0;
  for (const Job& job : jobs) bytes += request_bytes(*job.prepared);
  frames.reserve(bytes);
  size_t calls = 0;
  for (const Job& job : jobs) {
    append_requests(*job.prepared, *job.claim, job.mode, device.description().layouts, frames);
    calls += job.prepared->calls.size();
  }
  if (is_huge) release_freed_memory();
  std::vector<Execution> executions(1);
  for (Worker::Response& response :
       worker.run(frames, calls, bytes, is_huge ? kPatienceWithHugeCalls : 1)) {
    if (executions.back().calls.size() == jobs[executions.size() - 1].prepared->calls.size())
      executions.emplace_back();
    Execution& execution = executions.back();
    const Job& job = jobs[executions.size() - 1];
    execution.promises = promises_of(job);
    if (copies_of(job) > 1) unstack(job, response.reply);
    execution.output += response.output;
    execution.death = std::move(response.death);
    if (execution.death) continue;
    const Subject& subject = job.prepared->test.subject;
    const PreparedCall& call = job.prepared->calls[execution.calls.size()];
    CallOutcome& outcome =
        execution.calls.emplace_back(outcome_of(subject, std::move(response.reply)));
    if (call.repetition) keep_extreme_copies(subject, call, outcome);
    if (copies_of(job) > 1) keep_extremes_of_stack(subject, call, outcome);
  }
  return executions;
}

using HealthCheck = std::function<bool(Worker&)>;

/// Starts a fresh worker. Returns why it cannot be used, or nothing if it can.
std::optional<std::string> restart(WorkerPool::Lease& lease, const HealthCheck& is_healthy) {
  lease.discard();
  if (!lease.worker().is_usable())
    return "a new worker could not create the device: " + lease.worker().loaded().message;
  if (!is_healthy(lease.worker())) return "after a restart, a case that had passed before failed";
  return std::nullopt;
}

void recover(Device& device, WorkerPool::Lease& lease, const HealthCheck& is_healthy) {
  auto problem = restart(lease, is_healthy);
  const WorkerSettings& settings = device.workers().settings();
  if (problem && !settings.reset_command.empty()) {
    lease.discard();
    problem = run_shell_command(settings.reset_command, settings.timeouts.compile_seconds)
                  ? restart(lease, is_healthy)
                  : *problem + ", and the reset command failed";
  }
  if (problem) device.lose(*problem);
}

}  // namespace

Execution execute_on(Worker& worker, const Device& device, const Job& job) {
  return run_jobs(worker, device, {job}).front();
}

std::vector<Execution> execute(Device& device, const std::vector<Job>& jobs, const Canary& canary) {
  std::vector<Execution> executions(jobs.size());
  std::deque<size_t> waiting;
  for (size_t i = 0; i < jobs.size(); ++i) {
    executions[i].promises = promises_of(jobs[i]);
    executions[i].skipped = lacks_memory_for(jobs[i]).value_or(jobs[i].prepared->skipped);
    if (jobs[i].prepared->error.empty() && executions[i].skipped.empty()) waiting.push_back(i);
  }
  const auto skip = [&](const std::string& why, auto&& which) {
    for (const size_t i : waiting) {
      if (which(i)) executions[i].skipped = why;
    }
    std::erase_if(waiting, which);
  };

  const auto is_healthy = [&](Worker& worker) { return !canary || canary(worker, executions); };
  WorkerPool::Lease lease(device.workers());
  std::map<ShapeClass, int> deaths_in_a_row;
  if (!waiting.empty() && !device.is_lost() && !lease.worker().is_usable())
    recover(device, lease, is_healthy);
  while (!waiting.empty() && !device.is_lost()) {
    std::vector<Job> remaining;
    remaining.reserve(waiting.size());
    for (const size_t i : waiting) remaining.push_back(jobs[i]);
    for (Execution& execution : run_jobs(lease.worker(), device, remaining)) {
      const size_t done = waiting.front();
      waiting.pop_front();
      const ShapeClass shape_class = jobs[done].prepared->test.shape_class();
      int& deaths = deaths_in_a_row[shape_class];
      deaths = execution.death ? deaths + 1 : 0;
      executions[done] = std::move(execution);
      if (deaths < kDeathsBeforeSkipping) continue;
      skip("cases of this shape class kept crashing or hanging",
           [&](size_t i) { return jobs[i].prepared->test.shape_class() == shape_class; });
    }
    if (!lease.worker().is_usable()) recover(device, lease, is_healthy);
  }
  skip("the device was lost", [](size_t) { return true; });
  return executions;
}

}  // namespace opconform
