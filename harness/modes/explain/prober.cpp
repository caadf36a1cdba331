#include "harness/modes/explain/prober.hpp"

#include <algorithm>

#include "harness/case/case_id.hpp"
#include "harness/device/interruption.hpp"
#include "harness/generate/validity.hpp"

namespace opconform {
namespace {

/// The most that one probe may cost, so that none outlasts the deadline by much.
constexpr int64_t kMostCost = 8'000'000;

}  // namespace

bool has_failure(const Judgement& judgement, Kind kind) {
  return is_failure(judgement.verdict) &&
         std::ranges::count(judgement.failures, kind, &Failure::kind) != 0;
}

Prober::Prober(const Catalogue& catalogue, uint64_t seed, const Target& target, const Case& failing,
               Kind kind, int tries, Deadline deadline)
    : catalogue_(catalogue),
      seed_(seed),
      target_(target),
      kind_(kind),
      tries_(tries),
      deadline_(deadline),

      needs_fresh_workers_(failing.calls.size() > 1 && !failing.graph &&
                           kind != Kind::nondeterministic) {}

bool is_valid(const Case& test) {
  return std::ranges::all_of(
      test.calls, [&](const CallCase& call) { return is_valid_call(test.subject, call); });
}

std::optional<Probe> Prober::run(Case test) {
  throw_if_interrupted();
  if (std::chrono::steady_clock::now() > deadline_ || target_.is_lost()) throw OutOfTime();
  if (!is_valid(test) || bulk_cost_of(*test.subject.spec, test.calls.front()) > kMostCost)
    return std::nullopt;
  if (!target_.takes(test)) return std::nullopt;
  test.name.clear();
  test.id = case_id(test);
  Probe probe{{}, prepare(std::move(test), seed())};
  if (probe.prepared.calls.size() != probe.prepared.test.calls.size()) return std::nullopt;
  if (needs_fresh_workers_) target_.start_afresh();
  for (int tries = 0; tries < tries_ && !is_failure(probe.judgement.verdict); ++tries)
    static_cast<JudgedExecution&>(probe) = run_one(probe.prepared, target_).value();
  return probe;
}

bool Prober::fails(const Case& test) {
  const std::optional<Probe> probe = run(test);
  return probe && has_failure(probe->judgement, kind_);
}

bool Prober::passes(const Case& test) {
  const std::optional<Probe> probe = run(test);
  return probe && probe->judgement.verdict <= Verdict::relaxed;
}

Judgement Prober::judge_assuming(const Probe& probe, Relaxations relaxations) const {
  Leniency leniency = target_.leniency;
  leniency.assumed = relaxations;
  return judge(probe.prepared, probe.execution, leniency);
}

}  // namespace opconform
