#include "reports/power.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "text/plain_text.hpp"
#include "text/wording.hpp"

namespace opconform {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kAlarmsShown = 20;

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

std::string row(std::string_view label, const Detection& detection, bool with_deep) {
  const auto share = [&](int64_t count) {
    return fmt::format("{:>10.1f}%",
                       100 * static_cast<double>(count) / static_cast<double>(detection.faults));
  };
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

template <class Faults>
std::string survivors(const Faults& faults) {
  std::string text;
  for (const FaultOutcome& fault : faults) {
    if (fault.is_deferred) text += fmt::format("not run    {} needs --tier deep\n", fault.device);
    if (!fault.is_deferred && !fault.is_caught())
      text += fmt::format("survived   {}\n  witness  {}\n", fault.device, fault.witness);
  }
  return text;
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

Json json_of(const FaultOutcome& fault) {
  return {{"device", fault.device},        {"kind", fault.kind},
          {"witness", fault.witness},      {"deferred", fault.is_deferred},
          {"baseline", fault.by_baseline}, {"smoke", fault.by_smoke},
          {"standard", fault.by_standard}, {"caught", fault.is_caught()}};
}

}  // namespace

std::vector<std::string> PowerReport::shortfalls() const {
  const Detection of_named = detection_of(named);
  const Detection of_generic = detection_of(generic);
  const DiagnosisCounts counts(*this);
  std::vector<std::string> missed;
  const auto want = [&](bool holds, const char* otherwise) {
    if (!holds) missed.emplace_back(otherwise);
  };
  want(of_named.caught == of_named.faults, "a named fault survived");
  want(100 * of_generic.standard >= 99 * of_generic.faults,
       "fewer than 99% of the generic faults were caught");
  want(false_alarms.empty(), "a sound variant failed");
  want(10 * counts.small >= 9 * counts.caught,
       "fewer than 90% of the named faults were shrunk well");
  want(10 * counts.diagnosed >= 9 * counts.fitting,
       "fewer than 90% of the expected diagnoses were made");
  want(counts.misdiagnosed == 0, "a diagnosis was false");
  return missed;
}

std::string to_text(const PowerReport& report) {
  const bool with_deep = std::ranges::any_of(report.named, &FaultOutcome::by_deep) ||
                         std::ranges::any_of(report.generic, &FaultOutcome::by_deep);
  std::string text = fmt::format("{:<28}{:>7}{:>11}{:>11}{:>11}{}\n", "caught by", "faults",
                                 "baseline", "smoke", "standard", with_deep ? "       deep" : "");
  text += rows("named", report.named, with_deep) + rows("generic", report.generic, with_deep) +
          "\n" + survivors(report.named) + survivors(report.generic);
  for (size_t i = 0; i < std::min(report.false_alarms.size(), kAlarmsShown); ++i) {
    const FalseAlarm& alarm = report.false_alarms[i];
    text += fmt::format("false alarm {}, seed {}: {}\n  {}\n", alarm.device, alarm.seed,
                        alarm.case_id, alarm.message);
  }
  text += diagnoses_text(report);
  if (!report.generic.empty())
    text += fmt::format("Fault seed {}: {} changed no result, and so had no witness.\n",
                        report.fault_seed, counted(report.draws_without_witness, "further draw"));
  if (report.sound_cases > 0)
    text += fmt::format(
        "{} in {} on {} and {}.\n", counted(std::ssize(report.false_alarms), "false alarm"),
        counted(report.sound_cases, "case"), counted(report.sound_variants, "sound variant"),
        counted(report.sound_seeds, "seed"));
  const std::vector<std::string> missed = report.shortfalls();
  text += fmt::format("\n{}: seed {}, {:.1f} s\n", missed.empty() ? "ON TARGET" : "SHORT OF TARGET",
                      report.seed, report.seconds);
  for (const std::string& one : missed) text += "  " + one + "\n";
  return printable(text);
}

std::string to_json(const PowerReport& report) {
  Json json{{"format", "opconform-power"},
            {"version", 1},
            {"seed", report.seed},
            {"fault_seed", report.fault_seed},
            {"seconds", report.seconds},
            {"shortfalls", report.shortfalls()},
            {"named", Json::array()},
            {"generic", Json::array()},
            {"draws_without_witness", report.draws_without_witness},
            {"sound",
             {{"variants", report.sound_variants},
              {"seeds", report.sound_seeds},
              {"cases", report.sound_cases}}},
            {"false_alarms", Json::array()}};
  for (const NamedFaultOutcome& fault : report.named) {
    Json one = json_of(fault);
    one.update({{"shrunk_case", fault.shrunk_case},
                {"shrunk_size", fault.shrunk_size},
                {"witness_size", fault.witness_size},
                {"diagnosis", fault.diagnosis},
                {"expected_hypothesis", fault.expected_hypothesis},
                {"got_expected", fault.got_expected},
                {"false_hypotheses", fault.false_hypotheses}});
    json["named"].push_back(std::move(one));
  }
  for (const FaultOutcome& fault : report.generic) json["generic"].push_back(json_of(fault));
  for (const FalseAlarm& alarm : report.false_alarms)
    json["false_alarms"].push_back({{"device", alarm.device},
                                    {"seed", alarm.seed},
                                    {"case", alarm.case_id},
                                    {"message", printable(alarm.message)}});
  return json.dump(1) + "\n";
}

}  // namespace opconform
