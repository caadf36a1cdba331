#pragma once

#include "harness/pipeline/plan.hpp"
#include "harness/pipeline/run_context.hpp"

namespace opconform {

/// A cell that a run has cases for.
struct ClaimedCell : DeviceTarget {
  using DeviceTarget::DeviceTarget;

  /// Those of the cell's claims that have limits, with the limits removed.
  std::vector<Claim> unlimited;

  /// Whether only the limits of the cell's claims keep the case from running.
  [[nodiscard]] bool leaves_out(const Case& test) const;
};

/// A chunk of a subject's cases, and the cells that are to run it.
struct Batch {
  std::vector<CompactCase> cases;
  /// If not empty, the cases were fitted to the limits of these claims, and are only for the cells
  /// that have exactly these claims.
  std::vector<const Claim*> fitted_to;
  /// The batch is only for cells without limits. The others get batches of their own.
  bool is_for_unlimited = false;
  /// If not empty, the batch is for just these cells.
  std::set<const ClaimedCell*> only_for;

  [[nodiscard]] bool is_for(const ClaimedCell& cell) const {
    if (!only_for.empty()) return only_for.contains(&cell);
    if (is_for_unlimited) return cell.unlimited.empty();
    return fitted_to.empty() || fitted_to == cell.claims;
  }
};

/// One subject of a run, and the cells that claim it.
struct Work {
  Subject subject;
  std::vector<ClaimedCell> cells;

  /// As in "atan/float32/forward".
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_claimed(const Case& test) const;
  /// The plan's cases, followed by fitted cases in place of those that a cell's limits leave out.
  [[nodiscard]] std::vector<Batch> batches(const Plan& plan) const;
};

/// The plan's subjects that are claimed by at least one device that is not lost.
std::vector<Work> work_of(const Devices& devices, const Plan& plan);
/// The same, with the known failures and the strictness of a run.
std::vector<Work> work_of(const RunContext& context, const Plan& plan);

}  // namespace opconform
