#pragma once

#include "reports/model.hpp"

/// The caveats of a verdict, worded once for the terminal, JUnit and Markdown.
namespace opconform {

/// As in "passed 12 of 40 cases (20 declined, 8 known)", and the cell's limits.
std::string coverage_text(const Cell& cell);

/// The known failures that matched more of the cell's cases than they may. Empty if none did.
std::string exceeded_shares_text(const Cell& cell);

/// What the device declares, each with the largest measurement in any of its cells.
std::vector<FigureReport> measured_accuracy(const Report& report, const DeviceReport& device);

/// As in "exp is declared at 40 ULP, and measured at 31".
std::string figure_text(const FigureReport& figure);

/// What a reader should know although it changes no verdict.
std::vector<std::string> notices(const Report& report);

}  // namespace opconform
