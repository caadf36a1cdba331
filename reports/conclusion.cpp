#include "reports/conclusion.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reports/budget.hpp"
#include "reports/caveats.hpp"
#include "reports/extensions.hpp"
#include "reports/workload_answer.hpp"
#include "text/wording.hpp"

namespace opconform {
namespace {

/// As in "nothing was verified in 3 claimed cells, such as atan float32 forward eager: ...".
template <class Cells, class Predicate, class Detail>
void add_counted_reason(std::string_view lead, std::string_view noun, const Cells& cells,
                        const Predicate& counts, const Detail& detail,
                        std::vector<std::string>& reasons) {
  const auto first = std::ranges::find_if(cells, counts);
  if (first == cells.end()) return;
  reasons.push_back(fmt::format("{} {}, such as {}{}", lead,
                                counted(std::ranges::count_if(cells, counts), noun), first->text(),
                                detail(*first)));
}

std::string coverage_detail(const Cell& cell) { return ": " + coverage_text(cell); }

/// Adds a reason, and returns true, if the device lacks a required cell.
bool add_missing(const Report& report, const std::string& device,
                 std::vector<std::string>& reasons) {
  const auto is_own = [&](const CellKey& key) { return key.device == device; };
  const auto detail = [&](const CellKey& key) {
    const auto cell = std::ranges::find_if(report.cells, [&](CellKey other) {
      if (key.mode.empty()) other.mode.clear();
      return other == key;
    });
    return cell == report.cells.end() ? "" : coverage_detail(*cell);
  };
  add_counted_reason("it is missing", "required cell", report.missing, is_own, detail, reasons);
  return std::ranges::any_of(report.missing, is_own);
}

/// Adds a reason, and returns true, if a known failure of the device matched too many cases.
bool add_exceeded_shares(const Report& report, const std::string& device,
                         std::vector<std::string>& reasons) {
  const auto exceeds_share = [&](const Cell& cell) {
    return cell.device == device && !exceeded_shares_text(cell).empty();
  };
  add_counted_reason(
      "a known failure matched too many cases in", "cell", report.cells, exceeds_share,
      [](const Cell& cell) { return ": " + exceeded_shares_text(cell); }, reasons);
  return std::ranges::any_of(report.cells, exceeds_share);
}

/// Names the first few. The report has them all.
template <class Predicate>
void add_unreached(const Report& report, const Predicate& counts,
                   std::vector<std::string>& reasons) {
  constexpr size_t kMostCellsNamed = 8;
  std::vector<std::string> names;
  size_t count = 0;
  for (const Cell& cell : report.cells) {
    if (is_unreached(report, cell) && counts(cell) && ++count <= kMostCellsNamed)
      names.push_back(cell.text());
  }
  if (count > names.size()) names.push_back(fmt::format("and {} more", count - names.size()));
  if (count > 0)
    reasons.push_back(fmt::format("{} not reached: {}",
                                  counted(static_cast<int64_t>(count), "claimed cell"),
                                  fmt::join(names, ", ")));
}

}  // namespace

bool failed_to_end(const DeviceReport& device) {
  return device.available && !device.lost && !device.reason.empty();
}

Conclusion concluded(bool failed, std::vector<std::string> reasons) {
  if (failed) return {kFailed, "fails", std::move(reasons)};
  if (reasons.empty()) return {kConforms, "conforms"};
  return {kNoVerdict, "no verdict", std::move(reasons)};
}

Conclusion conclude(const Report& report, const DeviceReport& device) {
  std::vector<std::string> reasons;
  if (!device.available) {
    reasons.push_back(device.reason);
    const bool lacks = add_missing(report, device.name, reasons);
    const bool matters = device.requested || device.failed_to_load;
    return {lacks ? kFailed : matters ? kNoVerdict : kConforms, "unavailable", reasons};
  }

  const Counts totals = report.totals(device.name);
  if (totals.failures() > 0) reasons.push_back(counted(totals.failures(), "case") + " failed");
  bool lacks = add_missing(report, device.name, reasons);
  for (const Shortfall& shortfall : shortfalls_of(report, device.name)) {
    reasons.push_back(shortfall.text);
    lacks |= shortfall.fails;
  }
  const bool exceeds_share = add_exceeded_shares(report, device.name, reasons);
  if (device.lost) reasons.push_back("lost: " + device.reason);
  if (failed_to_end(device)) reasons.push_back(device.reason);
  if (totals[Verdict::error] > 0)
    reasons.push_back("the harness itself failed on " + counted(totals[Verdict::error], "case"));
  // An eager device does not claim graphs. It gets them because it claims their ops.
  const auto is_claimed = [&](const Cell& cell) {
    return cell.device == device.name && (cell.op != kGraphOp || cell.mode != "eager");
  };
  const bool claims_a_cell = std::ranges::any_of(report.cells, is_claimed);
  // Another shard may hold the cases that verify a cell.
  const auto is_unverified = [&](const Cell& cell) {
    return !report.run.shards && (claims_a_cell ? is_claimed(cell) : cell.device == device.name) &&
           !cell.is_verified() && !cell.is_failing();
  };
  add_unreached(report, is_unverified, reasons);
  add_counted_reason(
      "nothing was verified in", "claimed cell", report.cells,
      [&](const Cell& cell) { return is_unverified(cell) && !is_unreached(report, cell); },
      coverage_detail, reasons);
  reasons.insert(reasons.end(), device.unknown_claims.begin(), device.unknown_claims.end());
  if (!report.run.complete) reasons.emplace_back("the run was cut short");
  if (!report.run.problems.empty()) reasons.emplace_back("the merged reports do not make a whole");
  if (reasons.empty() && totals.total() == 0) {
    if (report.run.shards) return {kConforms, "not run", {"this shard has none of its cases"}};
    return {device.requested ? kNoVerdict : kConforms,
            "not run",
            {"it claims none of the selected cases"}};
  }
  return concluded(totals.failures() > 0 || lacks || exceeds_share || failed_to_end(device),
                   std::move(reasons));
}

Conclusion conclude(const Report& report) {
  std::vector<std::string> reasons = report.run.problems;
  bool has_failing_device = false;
  for (const DeviceReport& device : report.devices) {
    const Conclusion own = conclude(report, device);
    has_failing_device |= own.code == kFailed;
    if (own.code == kConforms) continue;
    for (const std::string& reason : own.reasons)
      reasons.push_back(device.name + (device.available ? ": " : " is unavailable: ") + reason);
  }
  std::set<std::string> absent;
  for (const CellKey& key : report.missing) absent.insert(key.device);
  for (const DeviceReport& device : report.devices) absent.erase(device.name);
  for (const std::string& name : absent)
    reasons.push_back(name + " is required, but is not in the run");
  if (report.totals().total() == 0 && !report.run.shards) reasons.emplace_back("no case ran");
  return concluded(has_failing_device || std::ranges::any_of(report.cells, &Cell::is_failing) ||
                       !report.missing.empty(),
                   std::move(reasons));
}

std::string run_summary(const Report& report) {
  const RunReport& run = report.run;
  const bool is_narrowed = run.selection.contains("op") || run.selection.contains("dtype") ||
                           run.selection.contains("direction");
  return fmt::format("{} in {}, {} tier, seed {}", counted(report.totals().total(), "case"),
                     counted(std::ssize(report.cells), "cell"), run.tier, run.seed) +
         (run.selection.contains("case") ? ", named cases only" : "") +
         (run.selection.contains("budget") ? ", as far as the budget allowed" : "") +
         (run.selection.contains("same-cases") ? ", the cases of an earlier budget" : "") +
         (report.workloads.empty()
              ? ""
              : fmt::format(", {}the calls of {}", is_narrowed ? "some of " : "",
                            counted(std::ssize(report.workloads), "workload"))) +
         (run.shards
              ? fmt::format(", shard {}/{}", fmt::join(run.shards->indices, "+"), run.shards->count)
              : "");
}

}  // namespace opconform
