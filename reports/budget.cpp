#include "reports/budget.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "text/wording.hpp"

namespace opconform {
namespace {

struct BudgetTotals {
  int64_t ran = 0;
  int64_t fewest = INT64_MAX;
  /// The cells whose tier was listed, and its cases in those.
  int64_t listed = 0;
  int64_t in_tier = 0;

  explicit BudgetTotals(const Report& report) {
    std::set<CellKey> budgeted;
    for (const CellCases& cell : report.budget.cells) {
      budgeted.insert(cell);
      listed += cell.in_tier > 0 ? 1 : 0;
      in_tier += cell.in_tier;
    }
    for (const Cell& cell : report.cells) {
      if (!budgeted.contains(cell)) continue;
      ran += cell.counts.total();
      fewest = std::min(fewest, cell.counts.total());
    }
  }
};

}  // namespace

double share_that_ran(const Report& report) {
  const BudgetTotals totals(report);
  if (totals.in_tier <= 0) return 0;
  const double per_cell = static_cast<double>(totals.in_tier) / static_cast<double>(totals.listed);
  const double all = per_cell * static_cast<double>(report.budget.cells.size());
  return std::min(static_cast<double>(totals.ran) / all, 1.0);
}

std::string budget_text(const Report& report) {
  const BudgetTotals totals(report);
  const int64_t cells = std::ssize(report.budget.cells);
  const double percent = 100 * share_that_ran(report);
  // Rounded down, since 100% must mean all.
  const std::string share = percent < 1 ? fmt::format("{:.2g}%", percent)
                                        : fmt::format("{}%", static_cast<int>(percent + 1e-9));
  std::string text = "the budget ran ";
  if (totals.listed == cells) {
    text += fmt::format("{} of the tier's {} ({})", grouped(totals.ran),
                        counted(totals.in_tier, "case"), share);
  } else if (totals.listed > 0) {
    text += fmt::format("{}, about {} of the tier", counted(totals.ran, "case"), share);
  } else {
    text += counted(totals.ran, "case") + ", and had no time to count the tier's others";
  }
  if (cells > 1 && totals.ran > 0 && totals.fewest > 0)
    text += fmt::format("; each cell got at least {}", grouped(totals.fewest));
  return text;
}

bool is_unreached(const Report& report, const Cell& cell) {
  return report.budget.is_given() && cell.counts.total() == 0;
}

std::vector<CellKey> unreached_cells(const Report& report) {
  std::vector<CellKey> cells;
  for (const Cell& cell : report.cells) {
    if (is_unreached(report, cell)) cells.push_back(cell);
  }
  return cells;
}

}  // namespace opconform
