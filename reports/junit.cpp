#include <fmt/format.h>

#include "reports/caveats.hpp"
#include "reports/conclusion.hpp"
#include "reports/formats.hpp"
#include "reports/junit_xml.hpp"
#include "reports/workload_answer.hpp"

namespace opconform {
namespace {

using junit::Outcome;

Outcome outcome_of(const Cell& cell, const Report& report) {
  const Status status = cell.status();
  if (status == Status::failing) return Outcome::failure;
  if (status <= Status::known) return Outcome::pass;
  if (status == Status::partial) return Outcome::skipped;
  return report.run.shards && cell.counts[Verdict::error] == 0 ? Outcome::skipped : Outcome::error;
}

std::string message_of(const Cell& cell) {
  std::string text =
      fmt::format("{}: {}", kStatusNames[static_cast<size_t>(cell.status())], coverage_text(cell));
  if (const std::string shares = exceeded_shares_text(cell); !shares.empty()) text += "; " + shares;
  for (const FigureReport& figure : cell.declared_accuracy) text += "; " + figure_text(figure);
  return text;
}

/// What the plugin said is cut first, so that the case and its replay stay whole.
std::string detail_of(const Cell& cell, const std::vector<const Finding*>& findings, size_t room) {
  std::string text;
  for (const Finding* finding : findings) {
    Finding shown = *finding;
    shown.output = junit::abridged(shown.output, room / 8);
    shown.message = junit::abridged(shown.message, room / 4);
    text += to_text(shown, cell.counts.total());
  }
  return text;
}

/// What is wrong with the run as a whole.
junit::Suite suite_of_run(const Report& report) {
  std::vector<junit::Test> tests;
  if (report.totals().total() == 0 && !report.run.shards)
    tests.push_back({"opconform", "run", Outcome::error, "no case ran"});
  for (const std::string& problem : report.run.problems)
    tests.push_back(
        {"opconform", fmt::format("merge {}", tests.size() + 1), Outcome::error, problem});
  for (const CellKey& key : report.missing)
    tests.push_back({"opconform.required", key.device + " " + key.text(), Outcome::failure,
                     "required, but not verified"});
  return {"opconform", std::move(tests)};
}

/// A device's cells, as tests. They refer to the report and to `findings`.
junit::Suite suite_of(const Report& report, const DeviceReport& device,
                      const std::map<CellKey, std::vector<const Finding*>>& findings) {
  junit::Suite suite{device.name};
  for (const Cell& cell : report.cells) {
    if (cell.device != device.name) continue;
    junit::Test test{cell.device + "." + cell.op,
                     fmt::format("{} {} {}", cell.dtype, cell.direction, cell.mode),
                     outcome_of(cell, report), message_of(cell)};
    if (const auto own = findings.find(cell); own != findings.end())
      test.detail = [&cell, own](size_t room) { return detail_of(cell, own->second, room); };
    // A test that passed has no message, so its caveats are the suite's output.
    const bool has_caveat =
        cell.counts[Verdict::pass] < cell.offered() || !cell.coverage.limits.empty();
    if (has_caveat && test.outcome == Outcome::pass)
      suite.output += fmt::format("{} is {}\n", cell.text(), test.message);
    suite.tests.push_back(std::move(test));
  }
  for (const Shortfall& shortfall : shortfalls_of(report, device.name))
    suite.tests.push_back({device.name + ".workloads",
                           shortfall.workload + (shortfall.fails ? " claimed" : " judged"),
                           shortfall.fails ? Outcome::failure : Outcome::error, shortfall.text});
  if (failed_to_end(device))
    suite.tests.push_back({device.name, "destroy", Outcome::failure, device.reason});
  // A CI server must not show green where the exit code says that there is no verdict.
  const Conclusion conclusion = conclude(report, device);
  const bool is_idle =
      suite.tests.empty() && conclusion.code == kNoVerdict && report.totals().total() > 0;
  if (!device.available || device.lost || !device.unknown_claims.empty() || !report.run.complete ||
      is_idle) {
    suite.tests.push_back({device.name, "device",
                           conclusion.code == kConforms ? Outcome::skipped : Outcome::error,
                           fmt::format("{}", fmt::join(conclusion.reasons, "; "))});
  }
  return suite;
}

}  // namespace

std::string to_junit(const Report& report) {
  std::map<CellKey, std::vector<const Finding*>> findings;
  for (const Finding& finding : report.findings) findings[finding].push_back(&finding);
  std::vector<junit::Suite> suites;
  suites.reserve(report.devices.size() + 1);
  for (const DeviceReport& device : report.devices)
    suites.push_back(suite_of(report, device, findings));
  if (junit::Suite run = suite_of_run(report); !run.tests.empty()) suites.push_back(std::move(run));
  return junit::to_xml(suites, report.run.seconds);
}

}  // namespace opconform
