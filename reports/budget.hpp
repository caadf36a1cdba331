#pragma once

#include "reports/model.hpp"

/// What a run that had a budget left out, worded once for all formats.
namespace opconform {

/// The share of their tier's cases that the budgeted cells ran. It is estimated if some cells had
/// no time to list theirs, and 0 if none had.
double share_that_ran(const Report& report);

/// As in "the budget ran 590 of the tier's 58,000 cases (1%); each cell got at least 11".
std::string budget_text(const Report& report);

/// Whether the run had a budget, and no case of the cell ran.
bool is_unreached(const Report& report, const Cell& cell);
std::vector<CellKey> unreached_cells(const Report& report);

}  // namespace opconform
