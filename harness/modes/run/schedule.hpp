#pragma once

#include "harness/modes/run/run_state.hpp"
#include "harness/modes/run/sharding.hpp"
#include "harness/pipeline/task_queue.hpp"

namespace opconform {

/// Runs a subject's first chunk now, and then queues the others of `share` that are not finished.
/// The first decides what is skipped, so that this does not depend on the number of jobs. It starts
/// even where it is not due, in a shard or a resumed run, and its results are then dropped.
void start_chunks(Share share, const std::function<bool(size_t index)>& is_finished,
                  const std::function<void(size_t index, bool is_due)>& run, TaskQueue& queue);

/// Runs the chunks of this shard that `state` lacks, `jobs` at a time. Throws Interrupted or
/// Stopped.
void run_chunks(std::vector<Work>& work, const Division& division, const Plan& plan,
                BatchRunner& runner, size_t jobs, RunState& state);

}  // namespace opconform
