#include <fmt/format.h>

#include <cstring>

#include "reports/conclusion.hpp"
#include "reports/formats.hpp"
#include "reports/wording.hpp"

namespace opconform {
namespace {

/// A pull-request comment has to stay short.
constexpr int64_t kFindingsShown = 20;
constexpr size_t kLongestText = 300;

/// One line that renders as the text itself, in a table cell too.
std::string escaped(std::string_view text) {
  std::string markdown;
  for (const char c : printable(text.substr(0, kLongestText))) {
    if (std::strchr("\\`*_[]<>|#&~@!$", c) != nullptr) markdown += '\\';
    markdown += c == '\n' ? ' ' : c;
  }
  return text.size() > kLongestText ? markdown + "…" : markdown;
}

std::string findings_table(const Report& report) {
  std::string rows;
  int64_t count = 0;
  for (const Finding& finding : report.findings) {
    if (finding.verdict == Verdict::known || ++count > kFindingsShown) continue;
    rows +=
        fmt::format("| {} | {} {} {} {} | {} | {} | {} |\n", escaped(finding.device),
                    escaped(finding.op), escaped(finding.dtype), finding.direction, finding.mode,
                    escaped(finding.kind_name()), grouped(finding.cases), escaped(finding.message));
  }
  if (count == 0) return "";
  if (count > kFindingsShown)
    rows += fmt::format("\nreport.html has {}.\n", counted(count - kFindingsShown, "more finding"));
  return "\n| device | cell | kind | cases | what went wrong |\n| --- | --- | --- | ---: | --- "
         "|\n" +
         rows;
}

}  // namespace

std::string to_markdown(const Report& report) {
  const Conclusion conclusion = conclude(report);
  std::string text =
      fmt::format("## opconform: {}\n\n{} in {}, {} tier, seed {}.\n\n", conclusion.word,
                  counted(report.totals().total(), "case"),
                  counted(std::ssize(report.cells), "cell"), report.run.tier, report.run.seed);
  for (const std::string& reason : conclusion.reasons) text += "- " + escaped(reason) + "\n";
  text += conclusion.reasons.empty() ? "" : "\n";
  text += "| device | verdict | cases |\n| --- | --- | --- |\n";
  for (const DeviceReport& device : report.devices) {
    text += fmt::format(
        "| {} | {} | {} |\n", escaped(device.name), conclude(report, device).word,
        device.available ? report.totals(device.name).summary() : escaped(device.reason));
  }
  return text + findings_table(report);
}

}  // namespace opconform
