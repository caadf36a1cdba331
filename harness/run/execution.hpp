#pragma once

#include "harness/cases/prepared.hpp"
#include "harness/run/device.hpp"

namespace opconform {

/// A case as one device is to run it.
struct Job {
  const PreparedCase* prepared;
  const Claim* claim;
  Mode mode;
};

/// A job for each of the cases that one of the claims selects. Borrows the cases.
std::vector<Job> jobs_for(const std::vector<PreparedCase>& cases,
                          const std::vector<const Claim*>& claims, Mode mode);

/// What came of a job.
struct Execution {
  /// One per call, up to where the worker ended.
  std::vector<wire::Reply> replies;
  std::optional<Death> death;
  std::string output;
  /// Why it was not run, if it was not.
  std::string skipped;
};

/// Tells whether a restarted worker still gets right what the device got right before, which may
/// be among the chunk's executions so far.
using Canary = std::function<bool(Worker&, const std::vector<Execution>& so_far)>;

/// Runs one chunk's jobs in order. A crash or hang costs the job that caused it: the worker is
/// replaced and the rest go on, except that a shape class that keeps crashing is skipped.
std::vector<Execution> execute(Device& device, const std::vector<Job>& jobs, const Canary& canary);

/// One job, on this very worker.
Execution execute_on(Worker& worker, const Device& device, const Job& job);

}  // namespace opconform
