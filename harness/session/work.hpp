#pragma once

#include "harness/judge/bench.hpp"
#include "harness/session/plan.hpp"

namespace opconform {

/// One device and mode that claim a subject.
struct Target {
  Device* device;
  Mode mode;
  CellKey key;
  std::vector<const Claim*> claims;
  Leniency leniency;
  /// Nothing in the first chunk survived, so the others are skipped.
  bool is_hopeless = false;
};

/// A subject, and who claims it.
struct Work {
  Subject subject;
  std::vector<Target> targets;

  /// As in "atan/float32/forward".
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_claimed(const Case& test) const;
  [[nodiscard]] std::vector<Chunk> chunks(const Plan& plan) const;
};

/// The plan's subjects that some device claims.
std::vector<Work> work_of(const Bench& bench, const Plan& plan);

}  // namespace opconform
