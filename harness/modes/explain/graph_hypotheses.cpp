#include <fmt/format.h>

#include "harness/case/graph_case.hpp"
#include "harness/data/graph_data.hpp"
#include "harness/modes/explain/hypotheses.hpp"

namespace opconform {
namespace {

/// In the op's own cell, or for a compiler that has none, as a graph of one step.
std::optional<Probe> run_alone(const Case& step, Prober& prober) {
  if (std::optional<Probe> probe = prober.run(step)) return probe;
  try {
    return prober.run(graph_of_one_step(*prober.catalogue().graphs(), step));
  } catch (const InvalidCall&) {
    return std::nullopt;
  }
}

Hypothesis steps_taken_apart(const Probe& smallest, Prober& prober) {
  const std::vector<GraphStep>& steps = smallest.prepared.test.graph->steps;
  if (steps.size() == 1)
    return {"one_op",
            fmt::format("{} fails by itself, with no other op", steps.front().spec->name)};
  const std::vector<Failure>& failures = smallest.judgement.failures;
  std::set<std::string> untried;
  for (const Case& step :
       steps_alone(smallest.prepared, failures.empty() ? 0 : failures.front().call)) {
    const std::string op =
        (step.subject.direction == Direction::backward ? "the gradient of " : "") +
        step.subject.spec->name;
    const std::optional<Probe> probe = run_alone(step, prober);
    if (probe && is_failure(probe->judgement.verdict))
      return {"one_op", op + " fails alone too, on the data that it meets here"};
    if (!probe || probe->judgement.verdict > Verdict::relaxed) untried.insert(op);
  }
  if (untried.empty())
    return {"combination", "each op passes alone, so the fault is in how they are combined"};
  return {"combination", fmt::format("no op fails alone, but {} could not be verified alone",
                                     fmt::join(untried, " and "))};
}

std::optional<Hypothesis> missing_relaxation(const std::array<Probe, 2>& probes,
                                             const Prober& prober) {
  using enum Relaxation;
  for (const Relaxation one : {reassociate, flush_subnormals, finite_math, approximate_math,
                               narrow_intermediates, matmul_tf32, narrow_accumulate}) {
    const Relaxations assumed = Relaxations().with(one);
    const auto is_cleared = [&](const Probe& probe) {
      return prober.judge_assuming(probe, assumed).verdict == Verdict::relaxed;
    };
    const std::string name = assumed.names().front();
    if (std::ranges::all_of(probes, is_cleared))
      return Hypothesis{name, "it would pass under " + name};
  }
  return std::nullopt;
}

}  // namespace

std::vector<Hypothesis> test_graph_hypotheses(const Case& failing, const Case& smallest,
                                              Prober& prober) {
  std::vector<Hypothesis> held;
  try {
    const std::optional<Probe> small = prober.run(smallest);
    if (!small) return held;
    held.push_back(steps_taken_apart(*small, prober));
    const std::optional<Probe> whole = prober.run(failing);
    if (auto relaxation = whole ? missing_relaxation({*small, *whole}, prober) : std::nullopt)
      held.push_back(std::move(*relaxation));
  } catch (const OutOfTime&) {
    // What was found so far holds.
  }
  return held;
}

}  // namespace opconform
