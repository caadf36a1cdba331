#include "reports/diff.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reports/wording.hpp"

namespace opconform {
namespace {

/// One run's cells and findings, by cell.
struct Side {
  std::map<CellKey, const Cell*> cells;
  std::map<CellKey, std::vector<const Finding*>> findings;

  explicit Side(const Report& report) {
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

int64_t clean_cases(const Cell& cell) {
  return cell.counts[Verdict::pass] + cell.counts[Verdict::relaxed];
}

class Comparison {
 public:
  Comparison(const Report& before, const Report& after)
      : before_(before),
        after_(after),
        old_(before),
        new_(after),
        same_data_(before.run.seed == after.run.seed && before.run.tier == after.run.tier &&
                   before.run.specs == after.run.specs) {}

  Diff make() {
    note_limits();
    compare_devices();
    for (const Cell& cell : before_.cells) {
      if (!new_.cells.contains(cell) && !whole_devices_.contains(cell.device))
        regress("lost cell", cell, "it is no longer claimed, or was not selected");
    }
    for (const Cell& cell : after_.cells) {
      const auto earlier = old_.cells.find(cell);
      compare_findings(cell, earlier == old_.cells.end() ? nullptr : earlier->second);
      if (earlier != old_.cells.end()) {
        compare_cells(*earlier->second, cell);
      } else if (cell.status() <= Status::known && !whole_devices_.contains(cell.device)) {
        fix("new cell", cell, cell.counts.summary());
      }
    }
    const auto is_minor = [](const Change& change) { return change.kind != "new failure"; };
    std::ranges::stable_sort(diff_.regressions, {}, is_minor);
    return std::move(diff_);
  }

 private:
  void regress(std::string kind, const CellKey& cell, std::string detail, std::string replay = "") {
    diff_.regressions.push_back({std::move(kind), cell, std::move(detail), std::move(replay)});
  }
  void fix(std::string kind, const CellKey& cell, std::string detail) {
    diff_.fixes.push_back({std::move(kind), cell, std::move(detail)});
  }

  void note_limits() {
    if (!same_data_)
      diff_.notes.emplace_back(
          "the runs differ in seed, tier or specs, so numbers of cases were not compared");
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
        whole_devices_.insert(device.name);
        regress("lost device", {device.name},
                now == after_.devices.end() ? "it is not in the newer run" : now->reason);
        continue;
      }
      if (failed_to_end(*now) && !failed_to_end(device))
        regress("new failure", {device.name}, now->reason);
      compare_names("new relaxation", "relaxation dropped", {device.name}, "it declares ",
                    device.relaxations, now->relaxations);
    }
    for (const DeviceReport& device : after_.devices) {
      const auto was = std::ranges::find(before_.devices, device.name, &DeviceReport::name);
      if (!device.available || (was != before_.devices.end() && was->available)) continue;
      whole_devices_.insert(device.name);
      fix("new device", {device.name}, after_.totals(device.name).summary());
    }
  }

  template <class Names>
  void compare_names(const char* gained, const char* dropped, const CellKey& cell,
                     const std::string& lead, const Names& before, const Names& after,
                     bool saw_all = true) {
    for (const std::string& name : after) {
      if (std::ranges::count(before, name) == 0) regress(gained, cell, lead + name);
    }
    for (const std::string& name : before) {
      if (saw_all && std::ranges::count(after, name) == 0) fix(dropped, cell, name);
    }
  }

  [[nodiscard]] bool has_same_cases(const Cell* before, const Cell& after) const {
    return same_data_ && before != nullptr && before->counts.total() == after.counts.total();
  }

  /// Otherwise, what is gone from it may just not have been tried.
  [[nodiscard]] bool ran_in_full(const Cell& cell) const {
    return after_.run.complete && after_.run.problems.empty() && cell.is_verified() &&
           cell.counts[Verdict::skipped] == 0;
  }

  void compare_findings(const Cell& cell, const Cell* earlier) {
    for (const Finding* finding : new_.findings[cell]) {
      const Finding* failed = old_.find(cell, finding->kind, true);
      const Finding* known = old_.find(cell, finding->kind, false);
      const std::string what = fmt::format("{} in {}: {}", finding->kind_name(),
                                           counted(finding->cases, "case"), finding->message);
      const auto grew = [&](int64_t before) {
        return before == 0 || (has_same_cases(earlier, cell) && finding->cases > before);
      };
      const int64_t failing = failed != nullptr ? failed->cases : 0;
      if (is_failure(finding->verdict) && grew(failing))
        regress(
            "new failure", cell,
            failing == 0 ? what : fmt::format("{} (before, {})", what, counted(failing, "case")),
            finding->replay);
      if (finding->verdict == Verdict::known && earlier != nullptr &&
          grew(failing + (known != nullptr ? known->cases : 0)))
        regress("became known", cell, what, finding->replay);
    }
    if (earlier == nullptr || !ran_in_full(cell)) return;
    for (const Finding* finding : old_.findings[cell]) {
      const bool remains = new_.find(cell, finding->kind, true) != nullptr ||
                           new_.find(cell, finding->kind, false) != nullptr;
      if (remains || finding->verdict == Verdict::error) continue;
      const bool declines_more =
          same_data_ && cell.counts[Verdict::unsupported] > earlier->counts[Verdict::unsupported];
      fix(declines_more ? "now declined" : "fixed", cell,
          finding->kind_name() + " in " + counted(finding->cases, "case"));
    }
  }

  void compare_cells(const Cell& before, const Cell& after) {
    if (whole_devices_.contains(after.device)) return;
    const auto needed = [](const Cell& cell) {
      std::set<std::string> names;
      for (const auto& [name, cases] : cell.relaxations) names.insert(name);
      return names;
    };
    compare_names("new relaxation", "relaxation dropped", after, "it needs ", needed(before),
                  needed(after), ran_in_full(after));
    compare_names("check off", "check on", after, "", before.checks_off, after.checks_off,
                  ran_in_full(after));
    if (after.counts.failures() > 0) return;
    const std::string counts = before.counts.summary() + " became " + after.counts.summary();
    const auto judged = [](const Cell& cell) {
      return clean_cases(cell) + cell.counts[Verdict::known];
    };
    const bool same_selection =
        before_.run.selection == after_.run.selection && after_.run.complete;
    if (before.is_verified() && !after.is_verified()) {
      regress("lost cell", after, counts);
    } else if (same_data_ && same_selection && judged(after) < judged(before)) {
      regress("lost cases", after, counts);
    } else if (!before.is_verified() && after.is_verified() && before.counts.failures() == 0) {
      fix("new cell", after, counts);
    }
  }

  const Report& before_;
  const Report& after_;
  Side old_;
  Side new_;
  bool same_data_;
  /// Those that came or went: their cells are not listed one by one.
  std::set<std::string> whole_devices_;
  Diff diff_;
};

}  // namespace

Diff diff_reports(const Report& before, const Report& after) {
  return Comparison(before, after).make();
}

}  // namespace opconform
