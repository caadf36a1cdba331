#include "harness/modes/explain/explanation.hpp"

#include <fmt/format.h>

#include "harness/case/case_id.hpp"
#include "harness/generate/from_id.hpp"
#include "harness/modes/explain/graph_shrinking.hpp"

namespace opconform {
namespace {

/// Shrinking leaves this share of the time for the hypotheses, since a compiler may need it all.
constexpr int kPartsOfTimeForGraph = 4;

void explain_graph(const Case& failing, const Target& target, Prober& prober, Deadline deadline,
                   Explanation& explanation) {
  Prober hurried =
      prober.until(deadline - (deadline - std::chrono::steady_clock::now()) / kPartsOfTimeForGraph);
  const Case smallest = shrink_graph(failing, hurried);
  if (smallest.id != failing.id) {
    PreparedCase prepared = prepare(smallest, prober.seed());
    explanation.smallest_replay = replay(target, prepared);
    if (!has_failure(explanation.smallest_replay.judgement, prober.kind())) return;
    explanation.smallest = std::move(prepared);
  }
  explanation.hypotheses = test_graph_hypotheses(failing, smallest, prober);
}

}  // namespace

std::string Explanation::diagnosis() const {
  std::vector<std::string> parts;
  parts.reserve(hypotheses.size() + 1);
  for (const Hypothesis& hypothesis : hypotheses) parts.push_back(hypothesis.text);
  if (parts.empty() || replay.failures < replay.tries) parts.push_back(diagnosis_of(replay));
  return fmt::format("{}", fmt::join(parts, "; "));
}

Explanation explain(const Catalogue& catalogue, uint64_t seed, const Target& target,
                    const PreparedCase& prepared, std::optional<Kind> kind, Deadline deadline) {
  Explanation explanation{replay(target, prepared)};
  const Judgement& judgement = explanation.replay.judgement;
  const Case& failing = prepared.test;
  // Each probe of a hang would take the whole time limit.
  if (explanation.replay.failures == 0 || failing.invalid || judgement.verdict == Verdict::timeout)
    return explanation;
  if (!kind || !has_failure(judgement, *kind)) kind = judgement.failures.front().kind;

  const bool is_intermittent =
      explanation.replay.failures < explanation.replay.tries || kind == Kind::nondeterministic;
  Prober prober(catalogue, seed, target, failing, *kind, is_intermittent ? 4 : 1, deadline);
  if (failing.graph) {
    explain_graph(failing, target, prober, deadline, explanation);
    return explanation;
  }
  const Shrunk shrunk = shrink(failing, prober);
  if (shrunk.smallest.calls != failing.calls) {
    // Rebuild it from its id, as a user's replay will.
    Case test = shrunk.smallest;
    test.name.clear();
    PreparedCase smallest = prepare(parse_case_id(catalogue, case_id(test)), seed);
    explanation.smallest_replay = replay(target, smallest);
    // What failed only after the other probes says nothing about this failure.
    if (!has_failure(explanation.smallest_replay.judgement, *kind)) return explanation;
    explanation.smallest = std::move(smallest);
  }
  explanation.hypotheses = test_hypotheses(failing, shrunk, prober);
  return explanation;
}

}  // namespace opconform
