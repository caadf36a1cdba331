#pragma once

#include <chrono>

#include "harness/pipeline/pipeline.hpp"

namespace opconform {

using Deadline = std::chrono::steady_clock::time_point;

struct OutOfTime : std::exception {};

/// One run of a variation of a failing case.
struct Probe : JudgedExecution {
  PreparedCase prepared;
};

/// Runs variations of a failing case on its device, for shrinking and for testing hypotheses. Each
/// run throws OutOfTime after the deadline.
class Prober {
 public:
  /// Borrows the catalogue and the target. An intermittent failure gets several `tries`.
  Prober(const Catalogue& catalogue, uint64_t seed, const Target& target, const Case& failing,
         Kind kind, int tries, Deadline deadline);

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] const Catalogue& catalogue() const { return catalogue_; }
  [[nodiscard]] uint64_t seed() const { return seed_; }

  [[nodiscard]] Prober until(Deadline earlier) const {
    Prober copy = *this;
    copy.deadline_ = earlier;
    return copy;
  }

  /// Empty if the case is not valid, or the device does not claim it.
  std::optional<Probe> run(Case test);

  /// Whether the case has a failure of the same kind as the original.
  bool fails(const Case& test);

  /// Whether the case ran and its verdict is `pass` or `relaxed`. A case may neither pass nor fail.
  bool passes(const Case& test);

  /// Judges the probe again, as if the device had also declared these relaxations.
  [[nodiscard]] Judgement judge_assuming(const Probe& probe, Relaxations relaxations) const;

 private:
  const Catalogue& catalogue_;
  uint64_t seed_;
  const Target& target_;
  Kind kind_;
  int tries_;
  Deadline deadline_;

  /// Set if the failing case has several calls, so that what one probe leaves in a cache cannot
  /// fail the next.
  bool needs_fresh_workers_;
};

/// Whether the spec and the reference accept all of the case's calls. No device is asked.
bool is_valid(const Case& test);

bool has_failure(const Judgement& judgement, Kind kind);

}  // namespace opconform
