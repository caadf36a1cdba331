#include "reports/caveats.hpp"

#include <fmt/format.h>

#include "reports/budget.hpp"
#include "text/wording.hpp"

namespace opconform {
namespace {

using Lines = std::vector<std::string>;

/// Per device. report.html has them all.
constexpr size_t kMostPartialCellsNamed = 5;
constexpr size_t kMostLimitsNamed = 8;
constexpr size_t kMostOpsNamed = 6;

std::string limits_text(const Cell& cell) {
  return fmt::format("{}", fmt::join(cell.coverage.limits, ", or "));
}

std::string left_out_text(const Cell& cell) {
  const Counts& counts = cell.counts;
  const int64_t unverified = cell.coverage.known_unverified;
  const std::vector<std::pair<int64_t, std::string_view>> causes{
      {counts.failures(), "failed"},
      {cell.coverage.not_replaced(), "outside its limits"},
      {counts[Verdict::unsupported], "declined"},
      {counts[Verdict::skipped], "skipped"},
      {counts[Verdict::known] - unverified, "known"},
      {unverified, "known and unverified"},
      {counts[Verdict::unconstrained], "unconstrained"},
      {counts[Verdict::error], "not judged"}};
  Lines parts;
  for (const auto& [count, cause] : causes) {
    if (count > 0) parts.push_back(fmt::format("{} {}", grouped(count), cause));
  }
  return parts.empty() ? "" : fmt::format(" ({})", fmt::join(parts, ", "));
}

std::string_view sizes_text(const Coverage& coverage) {
  const auto lacks = [](const SizeCounts& sizes) {
    return sizes.offered > 0 && sizes.verified == 0;
  };
  if (lacks(coverage.nontrivial)) return ", and only trivial ones";
  return lacks(coverage.ordinary) ? ", and none of an ordinary size" : "";
}

void add_partial_cells(const Report& report, const std::string& device, Lines& lines) {
  std::vector<const Cell*> partial;
  for (const Cell& cell : report.cells) {
    if (cell.device == device && cell.status() == Status::partial) partial.push_back(&cell);
  }
  std::ranges::stable_sort(partial, {}, &Cell::share_passed);
  for (size_t i = 0; i < std::min(partial.size(), kMostPartialCellsNamed); ++i) {
    lines.push_back(fmt::format("{}: {} is partial: {}", device, partial[i]->text(),
                                coverage_text(*partial[i])));
  }
  if (partial.size() > kMostPartialCellsNamed) {
    lines.push_back(
        fmt::format("{}: {} in all", device, counted(std::ssize(partial), "partial cell")));
  }
}

/// Cells whose results miss the strict bound, while the relaxed bound would accept anything.
void add_cells_unconstrained_by_relaxation(const Report& report, const std::string& device,
                                           Lines& lines) {
  const auto is_affected = [&](const Cell& cell) {
    return cell.device == device && cell.counts[Verdict::relaxed] == 0 && !cell.relaxations.empty();
  };
  const auto first = std::ranges::find_if(report.cells, is_affected);
  if (first == report.cells.end()) return;
  lines.push_back(
      fmt::format("{}: in {}, such as {}, each case that needed {} is unconstrained by it", device,
                  counted(std::ranges::count_if(report.cells, is_affected), "cell"), first->text(),
                  first->relaxations.begin()->first));
}

void add_limits(const Report& report, const std::string& device, Lines& lines) {
  std::map<std::string, std::set<std::string>> ops_by_limits;
  for (const Cell& cell : report.cells) {
    if (cell.device == device && !cell.coverage.limits.empty())
      ops_by_limits[limits_text(cell)].insert(cell.op);
  }
  size_t named = 0;
  for (const auto& [limits, all_ops] : ops_by_limits) {
    if (named++ == kMostLimitsNamed) {
      lines.push_back(fmt::format("{}: report.html has its other limits", device));
      return;
    }
    Lines ops(all_ops.begin(), all_ops.end());
    if (ops.size() > kMostOpsNamed) {
      ops.resize(kMostOpsNamed);
      ops.back() = counted(std::ssize(all_ops) - std::ssize(ops) + 1, "more op");
    }
    lines.push_back(fmt::format("{}: tested only within the limits of its claims for {}: {}",
                                device, fmt::join(ops, ", "), limits));
  }
}

void add_known_failures(const Report& report, Lines& lines) {
  std::map<std::string, int64_t> drafts_by_file;
  for (const KnownFailureReport& known : report.known_failures) {
    if (known.status == "todo") ++drafts_by_file[known.file];
  }
  for (const auto& [file, drafts] : drafts_by_file) {
    lines.push_back(
        fmt::format("{} has {} whose reason is still TODO; such an entry covers nothing", file,
                    counted(drafts, "known failure")));
  }
  for (const KnownFailureReport& known : report.known_failures) {
    if (known.status == "stale" || known.status == "expired")
      lines.push_back(fmt::format("{} known failure of {} in {}: {}", known.status, known.op,
                                  known.file, known.reason));
  }
}

}  // namespace

std::string coverage_text(const Cell& cell) {
  std::string text =
      fmt::format("passed {} of {}{}{}", grouped(cell.passed()), counted(cell.offered(), "case"),
                  left_out_text(cell), cell.passed() > 0 ? sizes_text(cell.coverage) : "");
  if (!cell.coverage.limits.empty()) text += "; limits: " + limits_text(cell);
  if (cell.coverage.shuts_out_ordinary_sizes) text += ", which shut out all ordinary sizes";
  return text;
}

std::string exceeded_shares_text(const Cell& cell) {
  Lines parts;
  const int64_t ran = cell.counts.total() - cell.counts[Verdict::skipped];
  for (const auto& [entry, share] : cell.known_shares) {
    if (!share.is_exceeded) continue;
    parts.push_back(fmt::format("{} matched {} of the {} that ran, and its max_share is {}", entry,
                                grouped(share.cases), counted(ran, "case"), share.ceiling));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::vector<FigureReport> measured_accuracy(const Report& report, const DeviceReport& device) {
  std::vector<FigureReport> figures = device.declared_accuracy;
  for (const Cell& cell : report.cells) {
    if (cell.device != device.name) continue;
    for (const FigureReport& figure : cell.declared_accuracy) add_figure(figure, figures);
  }
  return figures;
}

std::string figure_text(const FigureReport& figure) {
  return fmt::format("{} is declared at {}, and {}", figure.function,
                     figure.unit == "ulp" ? fmt::format("{} ULP", figure.declared)
                                          : fmt::format("an absolute error of {}", figure.declared),
                     figure.measured > 0 ? fmt::format("measured at {:.3g}", figure.measured)
                                         : "no case needed that");
}

std::vector<std::string> notices(const Report& report) {
  Lines lines;
  for (const DeviceReport& device : report.devices) {
    // The other shards hold the rest of each cell.
    if (!report.run.shards) add_partial_cells(report, device.name, lines);
  }
  for (const DeviceReport& device : report.devices) {
    add_cells_unconstrained_by_relaxation(report, device.name, lines);
    add_limits(report, device.name, lines);
    for (const FigureReport& figure : measured_accuracy(report, device))
      lines.push_back(device.name + ": " + figure_text(figure));
  }
  add_known_failures(report, lines);
  for (const std::string& op : report.run.replaced_specs)
    lines.push_back(fmt::format("the built-in spec of {} was replaced", op));
  if (report.budget.is_given()) lines.push_back(budget_text(report));
  for (const std::string& replay : report.budget.replays)
    lines.push_back("to run the same cases again: " + replay);
  return lines;
}

}  // namespace opconform
