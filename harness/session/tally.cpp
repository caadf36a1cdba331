#include "harness/session/tally.hpp"

#include <fmt/format.h>

namespace opconform {
namespace {

/// Reasons often quote a shape, so there can be as many as cases.
constexpr size_t kMostReasons = 5;

Verdict verdict_of(Kind kind) {
  return kind == Kind::crash     ? Verdict::crash
         : kind == Kind::timeout ? Verdict::timeout
                                 : Verdict::fail;
}

void count_reason(const std::string& reason, Cell& cell) {
  ++cell.declined[reason];
  if (cell.declined.size() > kMostReasons) cell.declined.erase(std::prev(cell.declined.end()));
}

std::string known_reasons(const Judgement& judgement) {
  std::set<std::string> reasons;
  for (const KnownFailure* entry : judgement.known) reasons.insert(entry->reason());
  return fmt::format("known: {}", fmt::join(reasons, " / "));
}

}  // namespace

CellKey cell_key(const Device& device, const Subject& subject, Mode mode) {
  return {device.name(), subject.spec->name, std::string(name_of(subject.dtype)),
          name_of(subject.direction), name_of(mode)};
}

void Tally::open_cell(const CellKey& key, const Leniency& leniency) {
  cells_.emplace(key, Cell{key});
  for (const KnownFailure* entry : leniency.known) known_cases_.emplace(entry, 0);
}

void Tally::add(const CellKey& key, const Device& device, const Job& job,
                const Execution& execution, const Judgement& judgement) {
  const Case& test = job.prepared->test;
  const Verdict verdict = judgement.verdict;
  Cell& cell = cells_.at(key);
  ++totals_[verdict];
  ++cell.counts[verdict];
  cell.invalid_calls += test.invalid ? 1 : 0;
  cell.refused_calls += test.invalid && conforms(verdict) ? 1 : 0;
  cell.numeric_gradient_cases += judgement.has_numeric_gradient ? 1 : 0;
  cell.worst_ulp = std::max(cell.worst_ulp, judgement.accuracy.worst_ulp);
  cell.bound_used = std::max(cell.bound_used, judgement.accuracy.bound_used);
  if (!judgement.implementation.empty()) ++cell.implementations[judgement.implementation];
  for (std::string& check : checks_off(device, *job.claim))
    cell.checks_off.insert(std::move(check));
  if (verdict == Verdict::unsupported) count_reason(judgement.reason, cell);
  for (const std::string& name :
       verdict == Verdict::relaxed ? judgement.relaxations.names() : std::vector<std::string>{})
    ++cell.relaxations[name];
  for (const KnownFailure* entry : judgement.known) ++known_cases_[entry];

  if (verdict == Verdict::error)
    add_finding({key, verdict, Kind::value, 1, test.id, judgement.reason}, test);
  for (const Failure& failure : judgement.failures) {
    const bool known = verdict == Verdict::known;
    add_finding({key, known ? verdict : verdict_of(failure.kind), failure.kind, 1, test.id,
                 failure.message, known ? known_reasons(judgement) : "", "", execution.output},
                test);
  }
}

void Tally::add_finding(Finding finding, const Case& test) {
  const auto [found, is_new] = groups_.try_emplace({finding, finding.verdict, finding.kind},
                                                   Group{finding, test.elements()});
  Group& group = found->second;
  std::string& sequence = group.finding.sequence_id;
  const auto brevity = [](const std::string& id) {
    return std::tuple<bool, size_t, std::string_view>(id.empty(), id.size(), id);
  };
  if (test.calls.size() > 1 && test.calls[1] != test.calls[0] &&
      brevity(test.id) < brevity(sequence))
    sequence = test.id;
  if (is_new) return;
  finding.cases = ++group.finding.cases;
  finding.sequence_id = sequence;
  const auto size_of = [](int64_t elements, const std::string& id) {
    // An empty case would make any bug look like one about empty tensors.
    return std::tuple<bool, int64_t, size_t, std::string_view>(elements == 0, elements, id.size(),
                                                               id);
  };
  if (size_of(test.elements(), test.id) < size_of(group.elements, group.finding.case_id))
    group = {std::move(finding), test.elements()};
}

void Tally::report(const Bench& bench, bool exhaustive, Report& report) const {
  for (const auto& [key, cell] : cells_) report.cells.push_back(cell);
  for (const auto& [key, group] : groups_) report.findings.push_back(group.finding);
  std::ranges::stable_sort(report.findings, {}, [](const Finding& finding) {
    return std::tuple(finding.verdict == Verdict::known, finding.verdict == Verdict::error,
                      std::min(finding.kind, Kind::value), -finding.cases);
  });
  for (const KnownFailure& entry : bench.known_failures()) {
    KnownFailureReport& known = report.known_failures.emplace_back(entry.report());
    const auto ran = known_cases_.find(&entry);
    known.cases = ran == known_cases_.end() ? 0 : ran->second;
    known.status = entry.is_expired()                        ? "expired"
                   : known.cases > 0                         ? "matched"
                   : ran != known_cases_.end() && exhaustive ? "stale"
                                                             : "not run";
  }
}

}  // namespace opconform
