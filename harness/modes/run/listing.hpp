#pragma once

#include "harness/modes/run/case_record.hpp"
#include "harness/modes/run/run_state.hpp"

namespace opconform {

/// All cases of one subject in one tier, and which of them each of its cells takes.
struct Listing {
  struct OfCell {
    /// Indices into `cases`. Their order does not depend on the other cells of the run.
    std::vector<size_t> cases;
    std::string digest;
    /// Its limits keep some of the tier's cases from running.
    bool leaves_some_out = false;
  };

  /// Shows each case to `visit`, in the order of `cases`.
  Listing(
      const Work& work, const Plan& plan,
      const std::function<void(const Case&)>& visit = [](const Case&) {});

  /// The members of the set, as indices into `cases`. Throws InputError if it is of another list.
  [[nodiscard]] std::vector<size_t> cases_in(const CaseSet& set, const Work& work,
                                             size_t cell) const;

  /// Runs these cases on these cells, which must all take them, and records that they ran.
  SliceOutcome run(const std::vector<size_t>& chosen, const std::vector<size_t>& on_cells,
                   Work& work, BatchRunner& runner, RunState& state) const;

  std::string tier;
  std::vector<CompactCase> cases;
  std::vector<OfCell> cells;

 private:
  /// What orders a cell's cases.
  [[nodiscard]] std::pair<uint64_t, std::string_view> key_of(size_t index) const {
    return {hashes_[index], cases[index].id()};
  }

  std::vector<uint64_t> hashes_;
  std::vector<bool> is_fitted_;
};

/// The plan, with another tier.
Plan plan_in_tier(const RunContext& context, const Plan& plan, Tier tier);

}  // namespace opconform
