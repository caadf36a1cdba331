#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "reports/caveats.hpp"
#include "reports/conclusion.hpp"
#include "reports/formats.hpp"
#include "reports/workload_answer.hpp"
#include "text/plain_text.hpp"
#include "text/wording.hpp"

namespace opconform {
namespace {

/// GitHub takes a comment of 65,536 characters at most. These limits stay under that for any text.
constexpr size_t kMostFindings = 15;
constexpr size_t kMostLines = 12;
constexpr size_t kMostDevices = 20;
constexpr size_t kLongestText = 300;
constexpr size_t kLongestName = 100;

/// One line that renders as the text itself, in a table cell too: no markup, link or mention.
std::string markdown_text(std::string_view text, size_t limit = kLongestText) {
  std::string markdown;
  for (const char c : printable(text.substr(0, limit))) {
    const bool continues_character = (c & 0xc0) == 0x80;
    if (markdown.size() >= 2 * limit && !continues_character) return markdown + "…";
    const bool starts_link =
        (c == '/' && markdown.ends_with(':')) || (c == '.' && markdown.ends_with("www"));
    if (starts_link || std::strchr("\\`*_[]<>|#&~@!$", c) != nullptr) markdown += '\\';
    markdown += c == '\n' ? ' ' : c;
    if (c == '@' || c == '#') markdown += "&#8288;";
  }
  return text.size() > limit ? markdown + "…" : markdown;
}

/// At the start of a line, more characters are markup: those that begin a list, a rule or code.
std::string escaped_line(std::string_view text) {
  std::string line = markdown_text(text);
  line.erase(0, line.find_first_not_of(" \t"));
  const size_t marker = line.find_first_not_of("0123456789");
  if (marker != std::string::npos &&
      std::strchr(marker == 0 ? "-+" : ".)", line[marker]) != nullptr)
    line.insert(marker, "\\");
  return line;
}

/// The first items, and how many are left.
template <class Items, class LineOf>
std::string first_lines(const Items& items, size_t most, const LineOf& line_of) {
  std::string text;
  for (size_t i = 0; i < std::min(items.size(), most); ++i) text += line_of(items[i]) + "\n";
  if (items.size() > most)
    text += fmt::format("\nreport.html has {} more.\n", grouped(std::ssize(items) - most));
  return items.empty() ? text : text + "\n";
}

std::string bullets(const std::vector<std::string>& lines) {
  return first_lines(lines, kMostLines,
                     [](const std::string& line) { return "- " + escaped_line(line); });
}

std::string devices_table(const Report& report) {
  return "| device | verdict | ops verified | cases |\n| --- | --- | ---: | --- |\n" +
         first_lines(report.devices, kMostDevices, [&](const DeviceReport& device) {
           std::set<std::string> ops;
           for (const Cell& cell : report.cells) {
             if (cell.device == device.name && cell.status() <= Status::known) ops.insert(cell.op);
           }
           for (const Cell& cell : report.cells) {
             if (cell.device == device.name && cell.status() > Status::known) ops.erase(cell.op);
           }
           return fmt::format("| {} | {} | {} | {} |", markdown_text(device.name, kLongestName),
                              conclude(report, device).word, ops.size(),
                              device.available ? report.totals(device.name).summary()
                                               : markdown_text(device.reason));
         });
}

std::string workloads_table(const Report& report) {
  std::vector<std::string> rows;
  for (const WorkloadReport& workload : report.workloads) {
    for (const WorkloadAnswer& answer : answers_for(report, workload)) {
      std::string& row = rows.emplace_back(
          fmt::format("| {} on {} |", markdown_text(workload.name, kLongestName / 2),
                      markdown_text(answer.device, kLongestName / 2)));
      for (const std::string_view status : kCallStatusNames)
        row += fmt::format(" {} |", grouped(answer.amounts.at(std::string(status)).calls));
    }
  }
  if (rows.empty() || report.run.shards) return "";
  return "| calls of | verified | relaxed | known | failing | not claimed | not judged |\n"
         "| --- | ---: | ---: | ---: | ---: | ---: | ---: |\n" +
         first_lines(rows, kMostLines, std::identity());
}

/// One bug usually shows in several dtypes and modes, so those share a row.
std::string findings_table(const Report& report) {
  struct Row {
    const Finding* first;
    int64_t cells = 0;
    int64_t cases = 0;
  };
  std::vector<Row> rows;
  std::map<std::tuple<std::string, std::string, std::string>, size_t> places;
  for (const Finding& finding : report.findings) {
    if (finding.verdict == Verdict::known) continue;
    const auto [place, is_new] =
        places.try_emplace({finding.device, finding.op, finding.kind_name()}, rows.size());
    if (is_new) rows.push_back({&finding});
    ++rows[place->second].cells;
    rows[place->second].cases += finding.cases;
  }
  if (rows.empty()) return "";
  return "| device | cell | kind | cases | what went wrong |\n| --- | --- | --- | ---: | --- |\n" +
         first_lines(rows, kMostFindings, [](const Row& row) {
           const Finding& finding = *row.first;
           return fmt::format(
               "| {} | {}{} | {} | {} | {}{} |", markdown_text(finding.device, kLongestName),
               markdown_text(finding.text(), kLongestName),
               row.cells > 1 ? fmt::format(" and {} more", row.cells - 1) : "",
               markdown_text(finding.kind_name()), grouped(row.cases),
               (finding.modules.empty()
                    ? ""
                    : "In " + markdown_text(modules_text(finding.modules), kLongestName) + ": ") +
                   markdown_text(finding.message),
               finding.diagnosis.empty() ? "" : "<br>" + markdown_text(finding.diagnosis));
         });
}

}  // namespace

std::string to_markdown(const Report& report) {
  const Conclusion conclusion = conclude(report);
  return fmt::format("## opconform: {}\n\n{}.\n\n", conclusion.word,
                     markdown_text(run_summary(report))) +
         bullets(conclusion.reasons) + devices_table(report) + workloads_table(report) +
         findings_table(report) + bullets(notices(report));
}

}  // namespace opconform
