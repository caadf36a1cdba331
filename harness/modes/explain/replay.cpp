#include "harness/modes/explain/replay.hpp"

#include <fmt/format.h>

namespace opconform {
namespace {

constexpr int kTries = 3;

}  // namespace

Replay replay(const Target& target, const PreparedCase& prepared) {
  if (target.replays_afresh) target.start_afresh();
  Replay result;
  result.is_fresh = target.replays_afresh;
  const int tries = prepared.test.calls.front().copies > 1 ? 1 : kTries;
  while (result.tries < tries && result.judgement.verdict != Verdict::timeout) {
    auto [execution, judgement] = run_one(prepared, target).value();
    const bool failed = is_failure(judgement.verdict);
    if (judgement.verdict == Verdict::skipped && result.tries > 0) break;
    if (result.failures == 0) {
      result.execution = std::move(execution);
      result.judgement = std::move(judgement);
    }
    ++result.tries;
    result.failures += failed ? 1 : 0;
  }
  return result;
}

std::string diagnosis_of(const Replay& replay) {
  if (replay.judgement.verdict == Verdict::skipped) return "not rerun: " + replay.judgement.reason;
  if (!replay.is_fresh)
    return fmt::format("fails again in {} of {} tries", replay.failures, replay.tries);
  if (replay.failures == replay.tries) return "fails on its own in a fresh worker";
  if (replay.failures == 0)
    return "passes in a fresh worker: it needs the calls that came before it, or strikes rarely";
  return fmt::format(
      "fails in {} of {} tries from a fresh worker: it is intermittent, or needs an earlier call",
      replay.failures, replay.tries);
}

}  // namespace opconform
