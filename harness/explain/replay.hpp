#pragma once

#include "harness/judge/bench.hpp"

namespace opconform {

/// A command that, pasted into a shell in any folder, runs this one case as the run did.
std::string replay_command(const Bench& bench, const Device& device, const std::string& case_id,
                           Mode mode);

struct Replay {
  /// Of the first try that failed, or else of the last.
  Execution execution;
  Judgement judgement;
  int tries = 0;
  int failures = 0;
};

/// Runs a job a few times, starting in a fresh worker.
Replay replay(const Bench& bench, Device& device, const Job& job);

/// What a replay says about a case that failed in a run: a plain bug, one that needs history, or
/// an intermittent one.
std::string diagnosis_of(const Replay& replay);

}  // namespace opconform
