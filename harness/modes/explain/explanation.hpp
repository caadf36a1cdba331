#pragma once

#include "harness/modes/explain/hypotheses.hpp"
#include "harness/modes/explain/replay.hpp"

namespace opconform {

/// All that further runs tell about one case.
struct Explanation {
  /// The replay of the case as it was given.
  Replay replay;
  /// A smaller case that failed in the same way in a fresh worker, if one was found.
  std::optional<PreparedCase> smallest;
  Replay smallest_replay;
  std::vector<Hypothesis> hypotheses;

  /// The hypotheses that held. What the replay showed is added if none held, or if some tries
  /// passed.
  [[nodiscard]] std::string diagnosis() const;
};

/// Replays a case that the target takes, and if it fails, shrinks it and tests hypotheses until the
/// deadline. It follows the failure of this kind, or else the most serious one.
Explanation explain(const Catalogue& catalogue, uint64_t seed, const Target& target,
                    const PreparedCase& prepared, std::optional<Kind> kind, Deadline deadline);

}  // namespace opconform
