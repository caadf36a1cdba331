#include "harness/session/tally.hpp"

#include <fmt/format.h>

#include "harness/run/request.hpp"

namespace opconform {
namespace {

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

void Tally::add(const Job& job, const Execution& execution, const Judgement& judgement) {
  const Case& test = job.prepared->test;
  const Verdict verdict = judgement.verdict;
  ++cell_.counts[verdict];
  cell_.invalid_calls += test.invalid ? 1 : 0;
  cell_.refused_calls += test.invalid && conforms(verdict) ? 1 : 0;
  cell_.numeric_gradient_cases += judgement.has_numeric_gradient ? 1 : 0;
  accuracy_.add(judgement.accuracy);
  claims_.insert(job.claim);
  if (!judgement.implementation.empty()) ++cell_.implementations[judgement.implementation];
  if (verdict == Verdict::unsupported) ++cell_.declined[judgement.reason];
  if (verdict == Verdict::relaxed) {
    for (const std::string& name : judgement.relaxations.names()) ++cell_.relaxations[name];
  }
  if (conforms(verdict) && !test.invalid) note_shapes(test);
  for (const KnownFailure* entry : judgement.known) ++known_cases_[entry];
  if (verdict == Verdict::error || !judgement.failures.empty())
    add_findings(test, execution, judgement);
}

void Tally::note_shapes(const Case& test) {
  const auto is_strided = [&](const Layout& layout) {
    return layout.kind != Layout::dense && layout.kind != Layout::offset &&
           layout.kind != Layout::in_place && accepts(device_.description().layouts, layout);
  };
  bool scalar = false;
  bool empty = false;
  bool strided = false;
  for (const CallCase& call : test.calls) {
    strided |= is_strided(call.result_layout) || is_strided(call.cotangent_layout);
    for (const auto& input : call.inputs) {
      if (!input) continue;
      scalar |= input->shape.empty();
      empty |= element_count(input->shape) == 0;
      strided |= is_strided(input->layout);
    }
  }
  if (scalar) ++cell_.shapes["scalar"];
  if (empty) ++cell_.shapes["empty"];
  if (strided) ++cell_.shapes["strided"];
  if (test.elements() >= kLargeElements) ++cell_.shapes["large"];
}

void Tally::add_findings(const Case& test, const Execution& execution, const Judgement& judgement) {
  Finding finding{CellKey(cell_), judgement.verdict, Kind::value, 1, test.id, judgement.reason};
  finding.output = execution.output;
  finding.origin_id = test.id;
  finding.origin_elements = test.elements();
  if (test.calls.size() > 1 && test.calls[1] != test.calls[0]) finding.sequence_id = test.id;
  if (judgement.verdict == Verdict::error) findings_.add(finding);
  if (judgement.verdict == Verdict::known) finding.diagnosis = known_reasons(judgement);
  for (const Failure& failure : judgement.failures) {
    if (judgement.verdict != Verdict::known) finding.verdict = verdict_of(failure.kind);
    finding.kind = failure.kind;
    finding.message = failure.message;
    finding.map = failure.map;
    findings_.add(finding);
  }
}

Results Tally::results() const {
  Cell cell = cell_;
  cell.worst_ulp = accuracy_.worst_ulp();
  cell.bound_used = accuracy_.bound_used();
  cell.errors = accuracy_.by_magnitude();
  for (const Claim* claim : claims_) {
    for (std::string& check : checks_off(device_, *claim)) cell.checks_off.insert(std::move(check));
  }
  Results results = findings_;
  results.add(cell);
  return results;
}

}  // namespace opconform
