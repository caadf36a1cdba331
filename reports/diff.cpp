#include "reports/diff.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reports/caveats.hpp"
#include "text/wording.hpp"

namespace opconform {
namespace {

/// One run's cells and findings, by cell.
struct RunIndex {
  std::map<CellKey, const Cell*> cells;
  std::map<CellKey, std::vector<const Finding*>> findings;

  explicit RunIndex(const Report& report) {
    for (const Cell& cell : report.cells) cells[cell] = &cell;
    for (const Finding& finding : report.findings) findings[finding].push_back(&finding);
  }

  /// Among a cell's findings of one kind, the failing one or else the known one.
  const Finding* find(const CellKey& key, Kind kind, bool failing) {
    for (const Finding* finding : findings[key]) {
      if (finding->kind == kind &&
          (failing ? is_failure(finding->verdict) : finding->verdict == Verdict::known))
        return finding;
    }
    return nullptr;
  }
};

/// An error counts as much larger from these factors on. Other data has another worst case, so it
/// needs the larger factor.
constexpr double kGrowthOnSameData = 10;
constexpr double kGrowthOnOtherData = 100;
/// With other data, this share of a cell's cases may go unjudged without being called lost.
constexpr double kDriftOfShare = 0.25;

int64_t conforming_cases(const Cell& cell) {
  return cell.counts[Verdict::pass] + cell.counts[Verdict::relaxed] + cell.counts[Verdict::known];
}

/// Whether a cell that is in both runs was offered the same cases. Which other cells were selected
/// does not matter, and neither do the specs of other ops.
bool offer_same_cases(const RunReport& before, const RunReport& after) {
  const auto agree_on = [&](const std::string& option) {
    const auto values = [&](const RunReport& run) {
      const auto found = run.selection.find(option);
      return found == run.selection.end()
                 ? std::set<std::string>{}
                 : std::set<std::string>(found->second.begin(), found->second.end());
    };
    return values(before) == values(after);
  };
  return before.tier == after.tier && agree_on("case") && agree_on("max-shapes");
}

bool have_same_budgeted_cases(const Report& before, const Report& after) {
  const auto cases_of = [](const Report& report) {
    std::map<CellKey, std::map<std::string, std::string>> cases;
    for (const CellCases& cell : report.budget.cells) cases[cell] = cell.ran;
    return cases;
  };
  return cases_of(before) == cases_of(after);
}

/// How the errors of a cell have become much larger. Empty if they have not.
std::string growth_of_error(const Cell& before, const Cell& after, bool same_data) {
  const double factor = same_data ? kGrowthOnSameData : kGrowthOnOtherData;
  const auto grew = [&](double old, double now) { return now > factor * std::max(old, 1.0); };
  if (grew(before.bound_used, after.bound_used))
    return fmt::format("the worst error is {:.3g} times the strict bound (before, {:.3g})",
                       after.bound_used, before.bound_used);
  // One huge error, as of a flushed subnormal, would hide the growth of all others.
  if (before.bound_used > kGrowthOnOtherData && after.bound_used >= before.bound_used &&
      grew(before.worst_ulp, after.worst_ulp))
    return fmt::format("the worst error is {:.3g} ULP (before, {:.3g})", after.worst_ulp,
                       before.worst_ulp);
  const auto bounds = [](const ErrorBin& bin) { return bin.bound > 0 ? bin.error / bin.bound : 0; };
  for (const ErrorBin& bin : after.errors) {
    const auto old = std::ranges::find(before.errors, bin.from, &ErrorBin::from);
    if (same_data && old != before.errors.end() && grew(bounds(*old), bounds(bin)))
      return fmt::format("for inputs from 2^{} to 2^{}, the error is {:.3g} ULP (before, {:.3g})",
                         bin.from, bin.to, bin.error, old->error);
  }
  return "";
}

class Comparison {
 public:
  Comparison(const Report& before, const Report& after)
      : before_(before),
        after_(after),
        old_(before),
        new_(after),
        same_cases_(offer_same_cases(before.run, after.run) &&
                    have_same_budgeted_cases(before, after)),
        same_data_(same_cases_ && before.run.seed == after.run.seed) {}

  Diff make() {
    note_limits();
    compare_devices();
    for (const Cell& cell : before_.cells) {
      if (!new_.cells.contains(cell) && !added_or_lost_devices_.contains(cell.device))
        add_regression("lost cell", cell, "it is no longer claimed, or was not selected");
    }
    for (const Cell& cell : after_.cells) {
      const auto earlier = old_.cells.find(cell);
      const size_t listed = diff_.regressions.size();
      compare_findings(cell, earlier == old_.cells.end() ? nullptr : earlier->second);
      if (earlier != old_.cells.end()) {
        if (diff_.regressions.size() == listed) compare_errors(*earlier->second, cell);
        compare_cells(*earlier->second, cell, diff_.regressions.size() > listed);
      } else if (cell.status() <= Status::known && !added_or_lost_devices_.contains(cell.device)) {
        add_fix("new cell", cell, cell.counts.summary());
      }
    }
    const auto is_minor = [](const Change& change) { return change.kind != "new failure"; };
    std::ranges::stable_sort(diff_.regressions, {}, is_minor);
    return std::move(diff_);
  }

 private:
  void add_regression(std::string kind, const CellKey& cell, std::string detail,
                      std::string replay = "") {
    diff_.regressions.push_back({std::move(kind), cell, std::move(detail), std::move(replay)});
  }
  void add_fix(std::string kind, const CellKey& cell, std::string detail) {
    diff_.fixes.push_back({std::move(kind), cell, std::move(detail)});
  }

  void note_limits() {
    if (!same_data_)
      diff_.notes.emplace_back(
          "the runs differ in seed, tier, --case, --max-shapes or --budget, so numbers of failing "
          "cases were not compared");
    if (before_.run.specs != after_.run.specs)
      diff_.notes.emplace_back("the runs differ in specs, which may be what changed a cell");
    if (!before_.run.complete) diff_.notes.emplace_back("the older run was cut short");
    if (before_.run.shards || after_.run.shards)
      diff_.notes.emplace_back("a shard is only part of a run; merge the shards first");
    const Conclusion conclusion = conclude(after_);
    // A failure, even an old one, takes the place of "no verdict" in the conclusion.
    const auto is_out = [](const DeviceReport& device) {
      return device.lost || (device.requested && !device.available);
    };
    diff_.is_inconclusive = conclusion.code == kNoVerdict || !after_.run.complete ||
                            !after_.run.problems.empty() || after_.totals()[Verdict::error] > 0 ||
                            std::ranges::any_of(after_.devices, is_out);
    for (size_t i = 0; diff_.is_inconclusive && i < conclusion.reasons.size(); ++i)
      diff_.notes.push_back("in the newer run, " + conclusion.reasons[i]);
  }

  void compare_devices() {
    for (const DeviceReport& device : before_.devices) {
      const auto now = std::ranges::find(after_.devices, device.name, &DeviceReport::name);
      if (!device.available) continue;
      if (now == after_.devices.end() || !now->available || (now->lost && !device.lost)) {
        added_or_lost_devices_.insert(device.name);
        add_regression("lost device", {device.name},
                       now == after_.devices.end() ? "it is not in the newer run" : now->reason);
        continue;
      }
      if (failed_to_end(*now) && !failed_to_end(device))
        add_regression("new failure", {device.name}, now->reason);
      compare_names("new relaxation", "relaxation dropped", {device.name}, "it declares ",
                    device.relaxations, now->relaxations);
      compare_figures(device, *now);
    }
    for (const DeviceReport& device : after_.devices) {
      const auto was = std::ranges::find(before_.devices, device.name, &DeviceReport::name);
      if (!device.available || (was != before_.devices.end() && was->available)) continue;
      added_or_lost_devices_.insert(device.name);
      add_fix("new device", {device.name}, after_.totals(device.name).summary());
    }
  }

  void compare_figures(const DeviceReport& before, const DeviceReport& after) {
    // A device's first figure is a new relaxation already.
    if (before.declared_accuracy.empty()) return;
    for (const FigureReport& figure : measured_accuracy(after_, after)) {
      const auto allowed_as_much = [&](const FigureReport& old) {
        return old.function == figure.function && old.unit == figure.unit &&
               old.declared >= figure.declared;
      };
      if (std::ranges::none_of(before.declared_accuracy, allowed_as_much))
        add_regression("new relaxation", {after.name}, figure_text(figure));
    }
  }

  template <class Names>
  void compare_names(const char* gained, const char* dropped, const CellKey& cell,
                     const std::string& lead, const Names& before, const Names& after,
                     bool saw_all = true) {
    for (const std::string& name : after) {
      if (std::ranges::count(before, name) == 0) add_regression(gained, cell, lead + name);
    }
    for (const std::string& name : before) {
      if (saw_all && std::ranges::count(after, name) == 0) add_fix(dropped, cell, name);
    }
  }

  /// Whether a finding has more cases than the cell's new cases can account for.
  [[nodiscard]] bool has_spread(int64_t old, const Cell& before, int64_t now,
                                const Cell& after) const {
    return same_data_ &&
           now > old + std::max<int64_t>(after.counts.total() - before.counts.total(), 0);
  }

  /// A failing case is not lost: it is a finding.
  [[nodiscard]] bool has_lost_cases(const Cell& before, const Cell& after) const {
    const auto judged = [](const Cell& cell) {
      return conforming_cases(cell) + cell.counts.failures();
    };
    if (!after_.run.complete || conforming_cases(after) >= conforming_cases(before)) return false;
    if (same_data_) return judged(after) < judged(before);
    const int64_t offered = std::max(before.counts.total(), after.counts.total());
    return same_cases_ && static_cast<double>(judged(before) - judged(after)) >
                              std::max(kDriftOfShare * static_cast<double>(offered), 1.0);
  }

  void compare_errors(const Cell& before, const Cell& after) {
    // No error was measured before, so there is no size to compare with.
    if (before.bound_used == 0) return;
    for (const Finding* finding : new_.findings[after]) {
      if (finding->verdict == Verdict::error ||
          (finding->kind != Kind::value && finding->kind != Kind::special_value))
        continue;
      std::string growth = growth_of_error(before, after, same_data_);
      if (!growth.empty())
        add_regression("larger error", after, std::move(growth), finding->replay);
      return;
    }
  }

  /// If it did not, a failure that is gone may only not have been run.
  [[nodiscard]] bool ran_in_full(const Cell& cell) const {
    return after_.run.complete && after_.run.problems.empty() && cell.is_verified() &&
           cell.counts[Verdict::skipped] == 0 && (same_cases_ || !after_.budget.is_given());
  }

  void compare_findings(const Cell& cell, const Cell* earlier) {
    for (const Finding* finding : new_.findings[cell]) {
      const Finding* failed = old_.find(cell, finding->kind, true);
      const Finding* known = old_.find(cell, finding->kind, false);
      const std::string what = fmt::format("{} in {}: {}", finding->kind_name(),
                                           counted(finding->cases, "case"), finding->message);
      const auto grew = [&](int64_t before) {
        return before == 0 ||
               (earlier != nullptr && has_spread(before, *earlier, finding->cases, cell));
      };
      const int64_t failing = failed != nullptr ? failed->cases : 0;
      if (is_failure(finding->verdict) && grew(failing))
        add_regression(
            "new failure", cell,
            failing == 0 ? what : fmt::format("{} (before, {})", what, counted(failing, "case")),
            finding->replay);
      if (finding->verdict == Verdict::known && earlier != nullptr &&
          grew(failing + (known != nullptr ? known->cases : 0)))
        add_regression("became known", cell, what, finding->replay);
    }
    if (earlier == nullptr || !ran_in_full(cell)) return;
    for (const Finding* finding : old_.findings[cell]) {
      const bool remains = new_.find(cell, finding->kind, true) != nullptr ||
                           new_.find(cell, finding->kind, false) != nullptr;
      if (remains || finding->verdict == Verdict::error) continue;
      const bool declines_more =
          same_data_ && cell.counts[Verdict::unsupported] > earlier->counts[Verdict::unsupported];
      add_fix(declines_more ? "now declined" : "fixed", cell,
              finding->kind_name() + " in " + counted(finding->cases, "case"));
    }
  }

  void compare_cells(const Cell& before, const Cell& after, bool has_regressed) {
    if (added_or_lost_devices_.contains(after.device)) return;
    const auto needed = [](const Cell& cell) {
      std::set<std::string> names;
      for (const auto& [name, cases] : cell.relaxations) names.insert(name);
      return names;
    };
    compare_names("new relaxation", "relaxation dropped", after, "it needs ", needed(before),
                  needed(after), ran_in_full(after));
    compare_names("check off", "check on", after, "", before.checks_off, after.checks_off,
                  ran_in_full(after));
    // A report without coverage does not say which limits there were.
    if (before.coverage.nontrivial.offered > 0)
      compare_names("new limit", "limit dropped", after, "", before.coverage.limits,
                    after.coverage.limits);
    if (const std::string spread = exceeded_shares_text(after);
        !spread.empty() && exceeded_shares_text(before).empty())
      add_regression("new failure", after, spread);
    const bool fails = after.counts.failures() > 0;
    // A new failure explains the cases that it took with it.
    if (fails && has_regressed) return;
    const std::string counts = before.counts.summary() + " became " + after.counts.summary();
    if (!fails && before.is_verified() && !after.is_verified()) {
      add_regression("lost cell", after, counts);
    } else if (has_lost_cases(before, after) ||
               (!has_regressed && ran_in_full(after) && same_cases_ &&
                before.status() <= Status::known &&
                before.share_passed() - after.share_passed() > kDriftOfShare)) {
      add_regression("lost cases", after, counts);
    } else if (!fails && !before.is_verified() && after.is_verified() &&
               before.counts.failures() == 0) {
      add_fix("new cell", after, counts);
    }
  }

  const Report& before_;
  const Report& after_;
  RunIndex old_;
  RunIndex new_;
  bool same_cases_;
  bool same_data_;
  /// Their cells are not listed one by one.
  std::set<std::string> added_or_lost_devices_;
  Diff diff_;
};

}  // namespace

Diff diff_reports(const Report& before, const Report& after) {
  return Comparison(before, after).make();
}

}  // namespace opconform
