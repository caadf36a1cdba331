#pragma once

#include "harness/modes/run/budget_clock.hpp"
#include "harness/modes/run/run_state.hpp"

namespace opconform {

/// The subjects of this shard, with one of each op before a second of any. A shard gets whole
/// subjects, since there is no time to estimate what their cases cost.
std::vector<Work*> breadth_first(std::vector<Work>& work, const std::optional<Shard>& shard);

/// Gives every cell a case, and then shares the time equally among the cells, in growing rounds.
/// Returns when the time or the cases run out. Throws Interrupted, or Stopped if `runner` says so.
void spend_budget(const std::vector<Work*>& work, const RunContext& context, const Plan& plan,
                  BudgetClock& clock, BatchRunner& runner, size_t jobs, RunState& state);

}  // namespace opconform
