#pragma once

#include "harness/modes/run/listing.hpp"

namespace opconform {

/// What the budget of the run in this report gave each of the work's cells. Cells that it did not
/// have are dropped from `work`. Throws InputError.
BudgetRecord cases_to_repeat(const std::filesystem::path& report, const Plan& plan,
                             std::vector<Work>& work);

/// Runs those of `wanted` that `state` lacks. Throws Interrupted, Stopped or InputError.
void run_same_cases(const std::vector<Work*>& work, const BudgetRecord& wanted,
                    const RunContext& context, const Plan& plan, BatchRunner& runner, size_t jobs,
                    RunState& state);

}  // namespace opconform
