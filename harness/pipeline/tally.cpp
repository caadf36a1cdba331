#include "harness/pipeline/tally.hpp"

#include <fmt/format.h>

#include "harness/case/graph_text.hpp"
#include "harness/device/claim_limits.hpp"
#include "harness/device/request.hpp"
#include "harness/judge/measured_figures.hpp"
#include "harness/judge/sensitivity.hpp"
#include "harness/pipeline/remedies.hpp"

namespace opconform {
namespace {

std::string known_reasons(const Judgement& judgement) {
  std::set<std::string> reasons;
  for (const KnownFailure* entry : judgement.known) reasons.insert(entry->explanation());
  return fmt::format("known: {}", fmt::join(reasons, " / "));
}

/// The shapes of the inputs, or for an op without any, of the first output.
std::vector<Shape> shapes_of(const Case& test) {
  std::vector<Shape> shapes;
  for (const CallCase& call : test.calls) {
    for (const auto& input : call.inputs) {
      if (input) shapes.push_back(input->shape);
    }
    if (call.inputs.empty())
      shapes.push_back(test.subject.spec->op->infer(call.signature())[0].shape);
  }
  return shapes;
}

}  // namespace

void Tally::add(const CaseRun& run) {
  const Case& test = run.prepared.test;
  const Judgement& judgement = run.judgement();
  const Verdict verdict = judgement.verdict;
  const bool is_verified =
      verdict == Verdict::known ? judgement.has_verified_values : conforms(verdict);
  ++cell_.counts[verdict];
  cell_.invalid_calls += test.invalid ? 1 : 0;
  cell_.refused_calls += test.invalid && is_verified ? 1 : 0;
  cell_.coverage.known_unverified += verdict == Verdict::known && !is_verified ? 1 : 0;
  note_size(test, is_verified);
  if (test.of_model) note_call_of_model(test, verdict, is_verified);
  cell_.numeric_gradient_cases += judgement.has_numeric_gradient ? 1 : 0;
  accuracy_.add(judgement.accuracy);
  claims_.insert(target_.claim_of(test));
  if (!judgement.implementation.empty()) ++cell_.implementations[judgement.implementation];
  if (verdict == Verdict::unsupported) ++cell_.declined[judgement.reason];
  // A result that passes only under a relaxation that accepts anything proves nothing, but the
  // relaxation was still needed.
  if (verdict == Verdict::relaxed || verdict == Verdict::unconstrained) {
    for (const std::string& name : judgement.relaxations.names()) ++cell_.relaxations[name];
  }
  if (verdict == Verdict::relaxed && judgement.relaxations.has(Relaxation::declared_accuracy))
    measure_figures(run.prepared, run.execution, judgement.relaxations, cell_.declared_accuracy);
  if (is_verified && !test.invalid) note_shapes(test);
  if (verdict == Verdict::pass || verdict == Verdict::relaxed) note_if_largest(run);
  for (const KnownFailure* entry : judgement.known) ++known_cases_[entry];
  if (verdict == Verdict::error || !judgement.failures.empty()) add_findings(run);
}

void Tally::note_call_of_model(const Case& test, Verdict verdict, bool is_verified) {
  const bool is_wrong = is_failure(verdict) || verdict == Verdict::known;
  if (test.significance == Significance::only_if_wrong && !is_wrong) return;
  CallResults& results = cell_.calls[test.of_model->id];
  ++results.counts[verdict];
  results.verified += is_verified && test.significance == Significance::verifies ? 1 : 0;
}

void Tally::add_left_out(const Case& test) {
  ++cell_.coverage.outside_limits;
  note_size(test, false);
}

void Tally::note_limits() {
  for (const Claim* claim : target_.claims)
    cell_.coverage.limits.insert(limits_text(*claim, target_.subject));
  // A claim without limits takes what the others leave.
  if (cell_.coverage.limits.contains("")) cell_.coverage.limits.clear();
  allows_ordinary_sizes_ = std::ranges::any_of(
      target_.claims, [](const Claim* claim) { return allows_ordinary_sizes(*claim); });
}

void Tally::note_size(const Case& test, bool is_verified) {
  if (test.invalid) return;
  int64_t longest = 0;
  for (const Shape& shape : shapes_of(test)) {
    if (element_count(shape) == 0) return;
    for (const int64_t extent : shape) longest = std::max(longest, extent);
  }
  const auto count = [&](SizeCounts& sizes) {
    ++sizes.offered;
    sizes.verified += is_verified ? 1 : 0;
  };
  if (longest > 1) count(cell_.coverage.nontrivial);
  if (longest >= kOrdinaryExtent) count(cell_.coverage.ordinary);
}

void Tally::note_if_largest(const CaseRun& run) {
  const Case& test = run.prepared.test;
  if (test.invalid || test.calls.size() > 1) return;
  const Op& op = *test.subject.spec->op;
  const CallCase& call = test.calls.front();
  LargestCase passed{.multiply_adds = op.work ? call.copies * op.work(call.signature()) : 0,
                     .elements = test.elements()};
  // Most cases are smaller, and measuring one may take another answer from the reference.
  if (std::tie(passed.multiply_adds, passed.elements) <
      std::tie(cell_.largest.multiply_adds, cell_.largest.elements))
    return;
  passed.case_id = test.id;
  if (!target_.is_largest_so_far(passed)) return;
  const Relaxations declared =
      target_.leniency.strict ? Relaxations{} : run.execution.promises.relaxations;
  passed.error_caught = three_digits(
      std::min(smallest_error_caught(test.subject, run.prepared.calls.front(), declared), 1.0));
  cell_.largest = std::move(passed);
}

void Tally::note_shapes(const Case& test) {
  const auto is_strided = [&](const Layout& layout) {
    return layout.kind != Layout::dense && layout.kind != Layout::offset &&
           layout.kind != Layout::in_place &&
           accepts(target_.device->description().layouts, layout);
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

void Tally::add_findings(const CaseRun& run) {
  const Case& test = run.prepared.test;
  const Judgement& judgement = run.judgement();
  Finding finding{CellKey(cell_), judgement.verdict, Kind::value, 1, test.id, judgement.reason};
  finding.output = run.execution.output;
  finding.origin_id = test.id;
  if (test.of_model) finding.modules = test.of_model->modules;
  finding.origin_elements = test.elements();
  if (test.graph) {
    finding.graph = graph_lines(*test.graph);
  } else if (test.calls.size() > 1 && test.calls[1] != test.calls[0]) {
    finding.sequence_id = test.id;
  }
  if (judgement.verdict == Verdict::error) findings_.add(finding);
  if (judgement.verdict == Verdict::known) finding.diagnosis = known_reasons(judgement);
  for (const Failure& failure : judgement.failures) {
    if (judgement.verdict != Verdict::known) finding.verdict = verdict_of(failure.kind);
    finding.kind = failure.kind;
    finding.message = failure.message;
    finding.map = failure.map;
    finding.worst = failure.worst;
    if (judgement.verdict != Verdict::known) finding.cleared_by = remedies_left(run, failure.kind);
    findings_.add(finding);
  }
}

const std::set<std::string>& Tally::remedies_left(const CaseRun& run, Kind kind) {
  std::set<std::string>& left = remedies_.try_emplace(kind, possible_remedies()).first->second;
  std::erase_if(left, [&](const std::string& remedy) {
    return !is_cleared_by(remedy, run, kind, target_.leniency);
  });
  return left;
}

Results Tally::results() const {
  Cell cell = cell_;
  cell.worst_ulp = accuracy_.worst_ulp();
  cell.bound_used = accuracy_.bound_used();
  cell.errors = accuracy_.by_magnitude();
  for (const Claim* claim : claims_) {
    for (std::string& check : checks_off(*target_.device, *claim))
      cell.checks_off.insert(std::move(check));
  }
  cell.coverage.shuts_out_ordinary_sizes =
      !allows_ordinary_sizes_ &&
      (leaves_some_out_ || cell.coverage.outside_limits + cell.coverage.fitted > 0);
  for (const auto& [entry, cases] : known_cases_) {
    const bool is_of_cell = std::ranges::count(target_.leniency.known, entry) != 0;
    if (const auto ceiling = entry->max_share(); ceiling && whole_cell_ && is_of_cell)
      cell.known_shares[entry->place()] = {cases, *ceiling};
  }
  Results results = findings_;
  results.add(cell);
  return results;
}

}  // namespace opconform
