#include <fmt/format.h>

#include "reports/conclusion.hpp"
#include "reports/formats.hpp"
#include "reports/wording.hpp"

namespace opconform {
namespace {

std::string escaped(std::string_view text) {
  std::string xml;
  for (const char c : printable(text)) {
    xml += c == '&'   ? "&amp;"
           : c == '<' ? "&lt;"
           : c == '>' ? "&gt;"
           : c == '"' ? "&quot;"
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
    body += fmt::format(R"(    <testcase classname="{}" name="{}" time="0")", escaped(group),
                        escaped(name));
    body += outcome.empty()
                ? "/>\n"
                : fmt::format(">\n      <{0} message=\"{1}\">{2}</{0}>\n    </testcase>\n", outcome,
                              escaped(message), escaped(detail));
  }

  std::string attributes() {
    return fmt::format(R"(tests="{}" failures="{}" errors="{}")", tests, outcomes["failure"],
                       outcomes["error"]);
  }
};

Suite suite_of(const Report& report, const DeviceReport& device,
               const std::map<CellKey, std::vector<const Finding*>>& findings) {
  Suite suite;
  for (const Cell& cell : report.cells) {
    if (cell.device != device.name) continue;
    std::string detail;
    if (const auto own = findings.find(cell); own != findings.end()) {
      for (const Finding* finding : own->second) detail += to_text(*finding, cell.counts.total());
    }
    const Status status = cell.status();
    suite.add(cell.device + "." + cell.op,
              fmt::format("{} {} {}", cell.dtype, cell.direction, cell.mode),
              status == Status::failing    ? "failure"
              : status >= Status::declined ? "error"
                                           : "",
              cell.counts.summary(), detail);
  }
  // A CI server must not show green where the exit code says that there is no verdict.
  const Conclusion conclusion = conclude(report, device);
  if (!device.available || device.lost || !device.unknown_claims.empty() || !report.run.complete) {
    suite.add(device.name, "device", conclusion.code == kConforms ? "skipped" : "error",
              fmt::format("{}", fmt::join(conclusion.reasons, "; ")));
  }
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
                    escaped(name), suite.attributes(), suite.outcomes["skipped"], suite.body);
    all.tests += suite.tests;
    for (const auto& [outcome, count] : suite.outcomes) all.outcomes[outcome] += count;
  };
  for (const DeviceReport& device : report.devices)
    append(device.name, suite_of(report, device, findings));
  if (report.totals().total() == 0) {
    Suite nothing;
    nothing.add("opconform", "run", "error", "no case ran");
    append("opconform", nothing);
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"opconform\" {} "
      "time=\"{:.3f}\">\n{}</testsuites>\n",
      all.attributes(), report.run.seconds, all.body);
}

}  // namespace opconform
