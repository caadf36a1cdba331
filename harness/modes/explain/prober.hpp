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

/// Runs variations of a failing case on its device. Each run throws OutOfTime after the deadline.
class Prober {
 public:
  /// Borrows the catalogue and the target. An intermittent failure gets several `tries`.
  Prober(const Catalogue& catalogue, uint64_t seed, const Target& target, const Case& failing,
         Kind kind, int tries, Deadline deadline);

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] const Catalogue& catalogue() const { return catalogue_; }
  [[nodiscard]] uint64_t seed() const { return seed_; }

  /// Empty if the case is not valid, or the device does not claim it.
  std::optional<Probe> run(Case test);

  /// In the same way as the failing case.
  bool fails(const Case& test);

  /// Was held against a bound, and conforms. Not the opposite of `fails`.
  bool passes(const Case& test);

  /// As if the device had declared these too.
  [[nodiscard]] Judgement judge_assuming(const Probe& probe, Relaxations relaxations) const;

 private:
  const Catalogue& catalogue_;
  uint64_t seed_;
  const Target& target_;
  Kind kind_;
  int tries_;
  Deadline deadline_;

  /// What one probe leaves in a cache must not fail the next.
  bool needs_fresh_workers_;
};

/// The spec and the reference accept the calls. No device is asked.
bool is_valid(const Case& test);

bool has_failure(const Judgement& judgement, Kind kind);

}  // namespace opconform
