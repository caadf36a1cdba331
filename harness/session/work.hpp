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
  /// The same claims without their limits, if they have any.
  std::vector<Claim> unlimited;

  /// It would run the case but for the limits of its claims.
  [[nodiscard]] bool leaves_out(const Case& test) const;
};

/// A chunk of a subject's cases, and whom they are for.
struct Batch {
  Chunk cases;
  /// If not empty, the cases are for the targets with just these claims, whose limits they fit.
  std::vector<const Claim*> fitted_to;
  /// The targets that have limits get batches of their own in place of this one.
  bool is_for_unlimited = false;

  [[nodiscard]] bool is_for(const Target& target) const {
    if (is_for_unlimited) return target.unlimited.empty();
    return fitted_to.empty() || fitted_to == target.claims;
  }
};

/// A subject, and who claims it.
struct Work {
  Subject subject;
  std::vector<Target> targets;

  /// As in "atan/float32/forward".
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_claimed(const Case& test) const;
  /// The plan's cases, and then those that replace the ones which a target leaves out.
  [[nodiscard]] std::vector<Batch> batches(const Plan& plan) const;
};

/// The plan's subjects that some device claims which has not been lost.
std::vector<Work> work_of(const Devices& devices, const Plan& plan);
/// The same, with the leniency of each target.
std::vector<Work> work_of(const Bench& bench, const Plan& plan);

}  // namespace opconform
