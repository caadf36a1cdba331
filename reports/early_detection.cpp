#include "reports/early_detection.hpp"

#include <fmt/format.h>

#include <map>

#include "text/wording.hpp"

namespace opconform {

std::vector<EarlyDetection> early_detection(const PowerReport& report) {
  std::map<std::pair<bool, std::string>, EarlyDetection> groups;
  const auto add = [&](const std::string& name, const FaultOutcome& fault) {
    if (!fault.by_standard) return;
    EarlyDetection& group = groups[{name != "named", name}];
    group.faults = name;
    ++group.caught;
    for (size_t i = 0; i < kSharesOfCalls.size(); ++i)
      group.within[i] += fault.share_of_calls.value_or(1) <= kSharesOfCalls[i] ? 1 : 0;
  };
  for (const FaultOutcome& fault : report.named) add("named", fault);
  for (const FaultOutcome& fault : report.generic) {
    add("generic", fault);
    add("generic, " + fault.kind, fault);
  }
  std::vector<EarlyDetection> rows;
  rows.reserve(groups.size());
  for (auto& [order, group] : groups) rows.push_back(std::move(group));
  return rows;
}

std::string early_detection_text(const PowerReport& report) {
  const std::vector<EarlyDetection> groups = early_detection(report);
  if (groups.empty()) return "";
  std::string text = fmt::format("{:<28}{:>7}", "caught within, of the calls", "caught");
  for (const double share : kSharesOfCalls) text += fmt::format("{:>8.0f}%", 100 * share);
  for (const EarlyDetection& group : groups) {
    text += fmt::format("\n{:<28}{:>7}", group.faults, grouped(group.caught));
    for (const int64_t count : group.within) {
      text += fmt::format("{:>8.1f}%",
                          100 * static_cast<double>(count) / static_cast<double>(group.caught));
    }
  }
  return text + "\n";
}

}  // namespace opconform
