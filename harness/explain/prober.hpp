#pragma once

#include <chrono>

#include "harness/judge/bench.hpp"

namespace opconform {

using Deadline = std::chrono::steady_clock::time_point;

struct OutOfTime : std::exception {};

/// One run of a variation of a failing case.
struct Probe {
  PreparedCase prepared;
  const Claim* claim;
  Execution execution;
  Judgement judgement;
};

/// Runs variations of a failing case on its device. Each run throws OutOfTime after the deadline.
class Prober {
 public:
  /// Borrows the bench and the device. An intermittent failure gets several `tries`.
  Prober(const Bench& bench, Device& device, const Case& failing, Mode mode, Kind kind, int tries,
         Deadline deadline);

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] const Catalogue& catalogue() const { return bench_.catalogue(); }
  [[nodiscard]] uint64_t seed() const { return bench_.conditions().seed; }

  /// The spec and the reference accept the calls. No device is asked.
  [[nodiscard]] bool is_valid(const Case& test) const;

  /// Empty if the case is not valid, or the device does not claim it.
  std::optional<Probe> run(Case test);

  /// In the same way as the failing case.
  bool fails(const Case& test);

  /// Was held against a bound, and conforms. Not the opposite of `fails`.
  bool passes(const Case& test);

  /// As if the device had declared these too.
  [[nodiscard]] Judgement judge_assuming(const Probe& probe, Relaxations relaxations) const;

 private:
  const Bench& bench_;
  Device& device_;
  Mode mode_;
  Kind kind_;
  int tries_;
  Deadline deadline_;
  Leniency leniency_;
  /// What one probe leaves in a cache must not fail the next.
  bool needs_fresh_workers_;
  bool must_fit_form_;
};

bool has_failure(const Judgement& judgement, Kind kind);

}  // namespace opconform
