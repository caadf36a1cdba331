#include "reports/conclusion.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reports/wording.hpp"

namespace opconform {
namespace {

Conclusion concluded(bool failed, std::vector<std::string> reasons) {
  if (failed) return {kFailed, "fails", std::move(reasons)};
  if (reasons.empty()) return {kConforms, "conforms"};
  return {kNoVerdict, "no verdict", std::move(reasons)};
}

}  // namespace

Conclusion conclude(const Report& report, const DeviceReport& device) {
  if (!device.available)
    return {device.requested ? kNoVerdict : kConforms, "unavailable", {device.reason}};
  const Counts totals = report.totals(device.name);
  std::vector<std::string> reasons;
  if (totals.failures() > 0) reasons.push_back(counted(totals.failures(), "case") + " failed");
  if (device.lost) reasons.push_back("lost: " + device.reason);
  if (totals[Verdict::error] > 0)
    reasons.push_back("the harness itself failed on " + counted(totals[Verdict::error], "case"));

  const auto unverified = [&](const Cell& cell) {
    return cell.device == device.name && !cell.is_verified() && cell.counts.failures() == 0;
  };
  if (const auto first = std::ranges::find_if(report.cells, unverified);
      first != report.cells.end()) {
    reasons.push_back(
        fmt::format("nothing was verified in {}, such as {} {} {} {}",
                    counted(std::ranges::count_if(report.cells, unverified), "claimed cell"),
                    first->op, first->dtype, first->direction, first->mode));
  }
  reasons.insert(reasons.end(), device.unknown_claims.begin(), device.unknown_claims.end());
  if (!report.run.complete) reasons.emplace_back("the run was cut short");
  if (reasons.empty() && totals.total() == 0)
    return {kConforms, "not run", {"it claims none of the selected cases"}};
  return concluded(totals.failures() > 0, std::move(reasons));
}

Conclusion conclude(const Report& report) {
  std::vector<std::string> reasons;
  for (const DeviceReport& device : report.devices) {
    const Conclusion own = conclude(report, device);
    if (own.code == kConforms) continue;
    for (const std::string& reason : own.reasons)
      reasons.push_back(device.name + (device.available ? ": " : " is unavailable: ") + reason);
  }
  if (report.totals().total() == 0) reasons.emplace_back("no case ran");
  return concluded(report.totals().failures() > 0, std::move(reasons));
}

}  // namespace opconform
