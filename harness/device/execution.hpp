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

/// A health check: whether a restarted worker still passes a case that the device passed before.
/// That case may come from `so_far`, the chunk's executions up to now.
using Canary = std::function<bool(Worker&, const std::vector<Execution>& so_far)>;

/// Runs one chunk's jobs in order. After a crash or hang, that job fails, the worker is replaced
/// and the rest go on. A shape class that keeps crashing is skipped.
std::vector<Execution> execute(Device& device, const std::vector<Job>& jobs, const Canary& canary);

/// Runs one job on the given worker, with no restart.
Execution execute_on(Worker& worker, const Device& device, const Job& job);

}  // namespace opconform
