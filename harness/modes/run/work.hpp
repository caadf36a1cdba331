#pragma once

#include "harness/pipeline/plan.hpp"
#include "harness/pipeline/run_context.hpp"

namespace opconform {

/// A cell that a run has cases for.
struct ClaimedCell : DeviceTarget {
  using DeviceTarget::DeviceTarget;

  /// Its claims without their limits, if they have any.
  std::vector<Claim> unlimited;

  /// It would run the case but for the limits of its claims.
  [[nodiscard]] bool leaves_out(const Case& test) const;
};

/// A chunk of a subject's cases, and whom they are for.
struct Batch {
  Chunk cases;
  /// If not empty, the cases are for the cells with just these claims, whose limits they fit.
  std::vector<const Claim*> fitted_to;
  /// The cells that have limits get batches of their own in place of this one.
  bool is_for_unlimited = false;

  [[nodiscard]] bool is_for(const ClaimedCell& cell) const {
    if (is_for_unlimited) return cell.unlimited.empty();
    return fitted_to.empty() || fitted_to == cell.claims;
  }
};

/// A subject, and who claims it.
struct Work {
  Subject subject;
  std::vector<ClaimedCell> cells;

  /// As in "atan/float32/forward".
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_claimed(const Case& test) const;
  /// The plan's cases, and then those that replace the ones which a cell leaves out.
  [[nodiscard]] std::vector<Batch> batches(const Plan& plan) const;
};

/// The plan's subjects that some device claims which has not been lost.
std::vector<Work> work_of(const Devices& devices, const Plan& plan);
/// The same, with the known failures and the strictness of a run.
std::vector<Work> work_of(const RunContext& context, const Plan& plan);

}  // namespace opconform
