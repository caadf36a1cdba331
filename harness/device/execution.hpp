#pragma once

#include "harness/data/prepared.hpp"
#include "harness/device/device.hpp"

namespace opconform {

/// A case as one device is to run it.
struct Job {
  const PreparedCase* prepared;
  const Claim* claim;
  Mode mode;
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
