#pragma once

#include "harness/modes/explain/hypotheses.hpp"
#include "harness/modes/explain/replay.hpp"

namespace opconform {

/// All that further runs tell about one case.
struct Explanation {
  /// Of the case as given.
  Replay replay;
  /// A smaller case that failed in the same way in a fresh worker, if one was found.
  std::optional<PreparedCase> smallest;
  Replay smallest_replay;
  std::vector<Hypothesis> hypotheses;

  /// The hypotheses that held, and what the replay says if it is more than that the case fails.
  [[nodiscard]] std::string diagnosis() const;
};

/// Replays a case that the target takes, and if it fails, shrinks it and tests hypotheses until the
/// deadline. It follows the failure of this kind, or else the gravest.
Explanation explain(const Catalogue& catalogue, uint64_t seed, const Target& target,
                    const PreparedCase& prepared, std::optional<Kind> kind, Deadline deadline);

}  // namespace opconform
