#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "reports/caveats.hpp"
#include "reports/conclusion.hpp"
#include "reports/extensions.hpp"
#include "reports/formats.hpp"
#include "reports/workload_answer.hpp"
#include "text/plain_text.hpp"
#include "text/wording.hpp"

namespace opconform {
namespace {

constexpr int64_t kFindingsShown = 12;
constexpr size_t kExtensionsShown = 4;
constexpr size_t kOpsShown = 6;

std::string findings_text(const Report& report) {
  std::string text;
  int64_t count = 0;
  for (const Finding& finding : report.findings) {
    if (finding.verdict == Verdict::known || ++count > kFindingsShown) continue;
    const auto cell =
        std::ranges::find_if(report.cells, [&](const CellKey& key) { return key == finding; });
    text +=
        to_text(finding, cell == report.cells.end() ? finding.cases : cell->counts.total()) + "\n";
  }
  if (count > kFindingsShown)
    text += fmt::format("The report has {}.\n\n", counted(count - kFindingsShown, "more finding"));
  return text;
}

std::string worst_text(const Finding& finding) {
  const WorstCase& worst = finding.worst;
  const bool says_more = (worst.error > 0 || finding.kind == Kind::special_value) &&
                         !worst.message.empty() && !finding.message.starts_with(worst.message);
  return labelled("harm", worst.harm_text()) +
         (says_more ? labelled("worst element", worst.message + "\nin " + worst.case_id) : "");
}

std::string causes_text(const Report& report) {
  std::string text;
  for (SharedCause& shared : shared_causes(report)) {
    const size_t count = shared.ops.size();
    if (count > kOpsShown) {
      shared.ops.resize(kOpsShown);
      shared.ops.back() = fmt::format("and {} more", count + 1 - kOpsShown);
    }
    text += single_line(fmt::format("{}: {} {} ({}). Declaring {} would clear them.", shared.device,
                                    counted(shared.findings, "finding"), shared.cause(),
                                    fmt::join(shared.ops, ", "), shared.declaration)) +
            "\n";
  }
  return text.empty() ? text : text + "\n";
}

/// A line that names the extensions which ran on a device, if any did.
std::string extensions_line(const Report& report, const std::string& device) {
  std::set<std::string> ran;
  for (const Cell& cell : report.cells) {
    if (cell.device == device && names_extension(cell.op)) ran.insert(cell.op);
  }
  if (ran.empty()) return "";
  std::vector<std::string> names(ran.begin(), ran.end());
  if (names.size() > kExtensionsShown) {
    names.resize(kExtensionsShown);
    names.back() = fmt::format("and {} more", ran.size() + 1 - kExtensionsShown);
  }
  return single_line(fmt::format("{} ran {}: {}", device, counted(std::ssize(ran), "extension"),
                                 fmt::join(names, ", "))) +
         "\n";
}

}  // namespace

std::string to_text(const Finding& finding, int64_t cases_in_cell) {
  return printable(
      fmt::format("{}  {}  {}  {}  {}  {}   {} of {}\n", upper(name_of(finding.verdict)),
                  single_line(finding.device), finding.op, finding.dtype, finding.direction,
                  finding.mode, grouped(finding.cases), counted(cases_in_cell, "case")) +
      labelled("module", finding.modules.empty() ? "" : modules_text(finding.modules)) +
      labelled("smallest case", finding.case_id) +
      labelled("graph", fmt::to_string(fmt::join(finding.graph, "\n"))) +
      labelled(finding.kind_name(), finding.message) + worst_text(finding) +
      labelled("diagnosis", finding.diagnosis) + labelled("plugin printed", finding.output) +
      labelled("replay", finding.replay));
}

std::string to_text(const Report& report) {
  std::string text = findings_text(report) + causes_text(report);
  size_t width = 0;
  for (const DeviceReport& device : report.devices) width = std::max(width, device.name.size());
  for (const DeviceReport& device : report.devices) {
    const Conclusion conclusion = conclude(report, device);
    const Counts totals = report.totals(device.name);
    const std::string detail = totals.total() > 0 || conclusion.reasons.empty()
                                   ? totals.summary()
                                   : conclusion.reasons.front();
    text += fmt::format("{:<{}}  {:<11}  {}\n", single_line(device.name), width, conclusion.word,
                        hanging(detail));
  }
  for (const DeviceReport& device : report.devices) text += extensions_line(report, device.name);
  for (const std::string& notice : notices(report)) text += hanging(notice) + "\n";
  if (!report.run.shards) text += answers_text(report);

  const Conclusion conclusion = conclude(report);
  text += fmt::format("\n{}: {}, {:.1f} s\n", upper(conclusion.word), run_summary(report),
                      report.run.seconds);
  for (const std::string& reason : conclusion.reasons) text += "  " + hanging(reason) + "\n";
  return printable(text);
}

}  // namespace opconform
