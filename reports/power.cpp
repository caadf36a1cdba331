#include "reports/power.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "reports/early_detection.hpp"
#include "text/plain_text.hpp"
#include "text/wording.hpp"

namespace opconform {
namespace {

constexpr size_t kAlarmsShown = 20;
constexpr int64_t kStepsOfSmallGraph = 4;

struct Detection {
  int64_t faults = 0;
  int64_t baseline = 0;
  int64_t smoke = 0;
  int64_t standard = 0;
  int64_t caught = 0;

  void add(const FaultOutcome& fault) {
    if (fault.is_deferred) return;
    ++faults;
    baseline += fault.by_baseline ? 1 : 0;
    smoke += fault.by_smoke ? 1 : 0;
    standard += fault.by_standard ? 1 : 0;
    caught += fault.is_caught() ? 1 : 0;
  }
};

template <class Faults>
Detection detection_of(const Faults& faults) {
  Detection detection;
  for (const FaultOutcome& fault : faults) detection.add(fault);
  return detection;
}

struct DiagnosisCounts {
  int64_t caught = 0;
  int64_t small = 0;
  int64_t fitting = 0;
  int64_t diagnosed = 0;
  int64_t misdiagnosed = 0;

  explicit DiagnosisCounts(const PowerReport& report) {
    for (const NamedFaultOutcome& fault : report.named) {
      if (!fault.is_caught()) continue;
      ++caught;
      small += fault.shrunk_size <= 2 * fault.witness_size ? 1 : 0;
      fitting += fault.expected_hypothesis.empty() ? 0 : 1;
      diagnosed += fault.got_expected ? 1 : 0;
      misdiagnosed += fault.false_hypotheses.empty() ? 0 : 1;
    }
  }
};

std::string percentage(int64_t part, int64_t whole) {
  return fmt::format("{:>10.1f}%", 100 * static_cast<double>(part) / static_cast<double>(whole));
}

std::string row(std::string_view label, const Detection& detection, bool with_deep) {
  const auto share = [&](int64_t count) { return percentage(count, detection.faults); };
  if (detection.faults == 0) return "";
  return fmt::format("{:<28}{:>7}{}{}{}{}\n", label, grouped(detection.faults),
                     share(detection.baseline), share(detection.smoke), share(detection.standard),
                     with_deep ? share(detection.caught) : "");
}

template <class Faults>
std::string rows(std::string_view label, const Faults& faults, bool with_deep) {
  std::map<std::string, Detection> by_kind;
  for (const FaultOutcome& fault : faults) by_kind[fault.kind].add(fault);
  std::string text = row(label, detection_of(faults), with_deep);
  for (const auto& [kind, detection] : by_kind) text += row("  " + kind, detection, with_deep);
  return text;
}

std::string detection_text(const PowerReport& report) {
  if (report.named.empty() && report.generic.empty() && report.rewrites.empty()) return "";
  const bool with_deep = std::ranges::any_of(report.named, &FaultOutcome::by_deep) ||
                         std::ranges::any_of(report.generic, &FaultOutcome::by_deep);
  Detection reported;
  for (const NamedFaultOutcome& fault : report.named) {
    if (!fault.source.empty()) reported.add(fault);
  }
  return fmt::format("{:<28}{:>7}{:>11}{:>11}{:>11}{}\n", "caught by", "faults", "baseline",
                     "smoke", "standard", with_deep ? "       deep" : "") +
         rows("named", report.named, with_deep) +
         row("named, from public reports", reported, with_deep) +
         rows("generic", report.generic, with_deep) +
         rows("wrong rewrites", report.rewrites, with_deep);
}

template <class Faults>
std::string survivors(const Faults& faults) {
  std::string text;
  for (const FaultOutcome& fault : faults) {
    if (fault.is_deferred) text += fmt::format("not run    {} needs --tier deep\n", fault.device);
    if (!fault.witness_works)
      text += fmt::format("bad witness {}: {}\n", fault.device, fault.witness);
    if (fault.is_deferred || fault.is_caught()) continue;
    text += fmt::format("survived   {}{}\n  witness  {}{}\n", fault.device,
                        fault.is_unmet ? " (no case meets it)" : "", fault.witness,
                        fault.is_inside_bounds ? " (inside the bounds)" : "");
  }
  return text;
}

/// A row for each family and direction, and a column for each dtype. Every family has every dtype.
std::string triggers_text(const PowerReport& report) {
  if (report.triggers.empty()) return "";
  const std::vector<TriggerCoverage> totals = report.triggers_by_family();
  std::string head = fmt::format("{:<35}", "triggers met by the " + report.tier + " tier");
  std::string body;
  for (const TriggerCoverage& total : totals) {
    if (total.family == totals[0].family && total.direction == totals[0].direction)
      head += fmt::format("{:>11}", total.dtype);
    if (total.dtype == totals[0].dtype)
      body += fmt::format("\n  {:<33}", total.family + ", " + total.direction);
    body += percentage(total.met, total.drawn);
  }
  return head + body + "\n";
}

std::string diagnoses_text(const PowerReport& report) {
  std::string text;
  for (const NamedFaultOutcome& fault : report.named) {
    if (!fault.is_caught()) continue;
    if (fault.shrunk_size > 2 * fault.witness_size)
      text += fmt::format("not small  {}: {}\n", fault.device, fault.shrunk_case);
    if (!fault.expected_hypothesis.empty() && !fault.got_expected)
      text += fmt::format("undiagnosed {}: {}\n", fault.device, fault.diagnosis);
    if (!fault.false_hypotheses.empty())
      text += fmt::format("misdiagnosed {}: {}\n", fault.device, fault.diagnosis);
  }
  const DiagnosisCounts counts(report);
  if (counts.caught == 0) return text;
  return text + fmt::format(
                    "Named faults shrunk to within twice their witness: {} of {}. Diagnosed: {} of "
                    "the {} that fit a hypothesis. False diagnoses: {}.\n",
                    counts.small, counts.caught, counts.diagnosed, counts.fitting,
                    counts.misdiagnosed);
}

std::string rewrites_text(const PowerReport& report) {
  std::string text;
  int64_t caught = 0;
  int64_t small = 0;
  for (const NamedFaultOutcome& fault : report.rewrites) {
    if (!fault.is_caught()) continue;
    ++caught;
    small += fault.shrunk_size <= kStepsOfSmallGraph ? 1 : 0;
    if (fault.shrunk_size > kStepsOfSmallGraph)
      text += fmt::format("not small  {}: {}\n", fault.device, fault.shrunk_case);
  }
  if (caught == 0) return text;
  return text + fmt::format("Wrong rewrites shrunk to at most {} ops: {} of {}.\n",
                            kStepsOfSmallGraph, small, caught);
}

std::string sound_text(const PowerReport& report) {
  std::vector<std::string> runs;
  if (report.sound_cases > 0)
    runs.push_back(counted(report.sound_cases, "case") + " on " +
                   counted(report.sound_variants, "sound variant"));
  if (report.sound_graphs > 0)
    runs.push_back(counted(report.sound_graphs, "graph") + " on each of " +
                   counted(report.sound_compilers, "sound compiler"));
  if (runs.empty()) return "";
  std::string text;
  for (size_t i = 0; i < std::min(report.false_alarms.size(), kAlarmsShown); ++i) {
    const FalseAlarm& alarm = report.false_alarms[i];
    text += fmt::format("false alarm {}, seed {}: {}\n  {}\n", alarm.device, alarm.seed,
                        alarm.case_id, alarm.message);
  }
  text += fmt::format("{} in {} and {}.\n", counted(std::ssize(report.false_alarms), "false alarm"),
                      fmt::join(runs, ", "), counted(report.sound_seeds, "seed"));
  if (report.sound_graphs > 0)
    text += fmt::format("Unconstrained graphs: {}.\n", grouped(report.unconstrained_graphs));
  return text;
}

}  // namespace

std::vector<std::string> PowerReport::shortfalls() const {
  std::vector<std::string> found;
  if (!false_alarms.empty()) found.emplace_back("a sound variant failed");
  if (DiagnosisCounts(*this).misdiagnosed > 0) found.emplace_back("a diagnosis was false");
  if (!std::ranges::all_of(named, &FaultOutcome::witness_works) ||
      !std::ranges::all_of(rewrites, &FaultOutcome::witness_works) ||
      !std::ranges::all_of(generic, &FaultOutcome::witness_works))
    found.emplace_back("a witness does not show its fault");
  return found;
}

std::vector<TriggerCoverage> PowerReport::triggers_by_family() const {
  std::map<std::tuple<bool, std::string, bool, std::string>, TriggerCoverage> totals;
  for (const TriggerCoverage& cell : triggers) {
    TriggerCoverage& total =
        totals[{cell.family == "others", cell.family, cell.direction == "backward", cell.dtype}];
    total = {cell.family,         "", cell.dtype, cell.direction, total.drawn + cell.drawn,
             total.met + cell.met};
  }
  std::vector<TriggerCoverage> families;
  families.reserve(totals.size());
  for (auto& [order, total] : totals) families.push_back(std::move(total));
  return families;
}

std::string to_text(const PowerReport& report) {
  std::string notes = diagnoses_text(report) + rewrites_text(report) + sound_text(report);
  if (!report.generic.empty())
    notes += fmt::format("{} had no witness.\n",
                         counted(report.draws_without_witness, "further mutation"));
  // There can be hundreds of survivors, so the figures come last.
  std::string text;
  for (const std::string& part :
       {survivors(report.generic) + survivors(report.named) + survivors(report.rewrites),
        detection_text(report), early_detection_text(report), triggers_text(report), notes})
    text += part.empty() ? "" : part + "\n";
  text += fmt::format("Seed {}, fault seed {}, {:.1f} s\n", report.seed, report.fault_seed,
                      report.seconds);
  for (const std::string& one : report.shortfalls()) text += "FAILED: " + one + "\n";
  return printable(text);
}

}  // namespace opconform
