#include <fmt/format.h>

#include "reports/caveats.hpp"
#include "reports/conclusion.hpp"
#include "reports/formats.hpp"
#include "text/plain_text.hpp"

namespace opconform {
namespace {

std::string xml_text(std::string_view text) {
  std::string xml;
  for (const char c : printable(text)) {
    xml += c == '&'    ? "&amp;"
           : c == '<'  ? "&lt;"
           : c == '>'  ? "&gt;"
           : c == '"'  ? "&quot;"
           : c == '\n' ? "&#10;"
           : c == '\t' ? "&#9;"
                       : std::string(1, c);
  }
  return xml;
}

/// A device's cells, as test cases.
struct Suite {
  std::string body;
  int64_t tests = 0;
  std::map<std::string_view, int64_t> outcomes;

  /// `outcome` is "failure", "error", "skipped", or empty for a pass.
  void add(const std::string& group, const std::string& name, std::string_view outcome,
           const std::string& message, const std::string& detail = "") {
    ++tests;
    ++outcomes[outcome];
    body += fmt::format(R"(    <testcase classname="{}" name="{}" time="0")", xml_text(group),
                        xml_text(name));
    body += outcome.empty()
                ? "/>\n"
                : fmt::format(">\n      <{0} message=\"{1}\">{2}</{0}>\n    </testcase>\n", outcome,
                              xml_text(message), xml_text(detail));
  }

  std::string attributes() {
    return fmt::format(R"(tests="{}" failures="{}" errors="{}")", tests, outcomes["failure"],
                       outcomes["error"]);
  }
};

std::string_view outcome_of(const Cell& cell, const Report& report) {
  const Status status = cell.status();
  if (status == Status::failing) return "failure";
  if (status <= Status::known) return "";
  if (status == Status::partial) return "skipped";
  return report.run.shards && cell.counts[Verdict::error] == 0 ? "skipped" : "error";
}

std::string message_of(const Cell& cell) {
  std::string text =
      fmt::format("{}: {}", kStatusNames[static_cast<size_t>(cell.status())], coverage_text(cell));
  if (const std::string shares = exceeded_shares_text(cell); !shares.empty()) text += "; " + shares;
  for (const FigureReport& figure : cell.declared_accuracy) text += "; " + figure_text(figure);
  return text;
}

/// What is wrong with the run as a whole.
Suite suite_of_run(const Report& report) {
  Suite suite;
  if (report.totals().total() == 0 && !report.run.shards)
    suite.add("opconform", "run", "error", "no case ran");
  for (const std::string& problem : report.run.problems)
    suite.add("opconform", fmt::format("merge {}", suite.tests + 1), "error", problem);
  for (const CellKey& key : report.missing)
    suite.add("opconform.required", key.device + " " + key.text(), "failure",
              "required, but not verified");
  return suite;
}

Suite suite_of(const Report& report, const DeviceReport& device,
               const std::map<CellKey, std::vector<const Finding*>>& findings) {
  Suite suite;
  // A test that passed has no message, so its caveats are the suite's output.
  std::string output;
  for (const Cell& cell : report.cells) {
    if (cell.device != device.name) continue;
    std::string detail;
    if (const auto own = findings.find(cell); own != findings.end()) {
      for (const Finding* finding : own->second) detail += to_text(*finding, cell.counts.total());
    }
    suite.add(cell.device + "." + cell.op,
              fmt::format("{} {} {}", cell.dtype, cell.direction, cell.mode),
              outcome_of(cell, report), message_of(cell), detail);
    const bool has_caveat =
        cell.counts[Verdict::pass] < cell.offered() || !cell.coverage.limits.empty();
    if (has_caveat && outcome_of(cell, report).empty())
      output += fmt::format("{} is {}\n", cell.text(), message_of(cell));
  }
  if (failed_to_end(device)) suite.add(device.name, "destroy", "failure", device.reason);
  // A CI server must not show green where the exit code says that there is no verdict.
  const Conclusion conclusion = conclude(report, device);
  const bool is_idle =
      suite.tests == 0 && conclusion.code == kNoVerdict && report.totals().total() > 0;
  if (!device.available || device.lost || !device.unknown_claims.empty() || !report.run.complete ||
      is_idle) {
    suite.add(device.name, "device", conclusion.code == kConforms ? "skipped" : "error",
              fmt::format("{}", fmt::join(conclusion.reasons, "; ")));
  }
  if (!output.empty())
    suite.body += fmt::format("    <system-out>{}</system-out>\n", xml_text(output));
  return suite;
}

}  // namespace

std::string to_junit(const Report& report) {
  std::map<CellKey, std::vector<const Finding*>> findings;
  for (const Finding& finding : report.findings) findings[finding].push_back(&finding);
  Suite all;
  const auto append = [&](const std::string& name, Suite suite) {
    all.body +=
        fmt::format("  <testsuite name=\"{}\" {} skipped=\"{}\" time=\"0\">\n{}  </testsuite>\n",
                    xml_text(name), suite.attributes(), suite.outcomes["skipped"], suite.body);
    all.tests += suite.tests;
    for (const auto& [outcome, count] : suite.outcomes) all.outcomes[outcome] += count;
  };
  for (const DeviceReport& device : report.devices)
    append(device.name, suite_of(report, device, findings));
  if (Suite run = suite_of_run(report); run.tests > 0) append("opconform", std::move(run));
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"opconform\" {} "
      "time=\"{:.3f}\">\n{}</testsuites>\n",
      all.attributes(), report.run.seconds, all.body);
}

}  // namespace opconform
