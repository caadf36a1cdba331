#pragma once

#include "harness/pipeline/pipeline.hpp"

namespace opconform {

/// The result of running a case a few times. The execution and judgement are those of the first try
/// that failed, or of the last try if none did.
struct Replay : JudgedExecution {
  int tries = 0;
  int failures = 0;
  bool is_fresh = true;
};

/// Runs a case that the target takes a few times, as a rule starting in a fresh worker.
Replay replay(const Target& target, const PreparedCase& prepared);

/// What a replay says about a case that failed in a run: a plain bug, one that needs history, or
/// an intermittent one.
std::string diagnosis_of(const Replay& replay);

}  // namespace opconform
