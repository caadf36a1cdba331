#include "harness/explain/explanation.hpp"

#include <fmt/format.h>

#include "harness/cases/case_id.hpp"

namespace opconform {

std::string Explanation::diagnosis() const {
  std::vector<std::string> parts;
  parts.reserve(hypotheses.size() + 1);
  for (const Hypothesis& hypothesis : hypotheses) parts.push_back(hypothesis.text);
  if (parts.empty() || replay.failures < replay.tries) parts.push_back(diagnosis_of(replay));
  return fmt::format("{}", fmt::join(parts, "; "));
}

Explanation explain(const Bench& bench, Device& device, const Job& job, std::optional<Kind> kind,
                    Deadline deadline) {
  Explanation explanation{replay(bench, device, job)};
  const Judgement& judgement = explanation.replay.judgement;
  const Case& failing = job.prepared->test;
  // Each probe of a hang would take the whole time limit.
  if (explanation.replay.failures == 0 || failing.invalid || judgement.verdict == Verdict::timeout)
    return explanation;
  if (!kind || !has_failure(judgement, *kind)) kind = judgement.failures.front().kind;

  const bool is_intermittent =
      explanation.replay.failures < explanation.replay.tries || kind == Kind::nondeterministic;
  Prober prober(bench, device, failing, job.mode, *kind, is_intermittent ? 4 : 1, deadline);
  const Shrunk shrunk = shrink(failing, prober);
  if (shrunk.smallest.calls != failing.calls) {
    // By way of its id, as a user will replay it.
    Case test = shrunk.smallest;
    test.name.clear();
    PreparedCase prepared = prepare(parse_case_id(bench.catalogue(), case_id(test)), prober.seed());
    const Claim* claim = claim_for(device.claims_covering(test.subject, job.mode), test);
    explanation.smallest_replay = replay(bench, device, {&prepared, claim, job.mode});
    // What failed only after the other probes says nothing about this failure.
    if (!has_failure(explanation.smallest_replay.judgement, *kind)) return explanation;
    explanation.smallest = std::move(prepared);
  }
  explanation.hypotheses = test_hypotheses(failing, shrunk, prober);
  return explanation;
}

}  // namespace opconform
