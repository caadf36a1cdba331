#include "harness/explain/prober.hpp"

#include <algorithm>

#include "harness/cases/case_id.hpp"
#include "harness/cases/form_fit.hpp"
#include "harness/cases/instance.hpp"
#include "harness/run/interruption.hpp"

namespace opconform {
namespace {

/// Of one probe, so that none outlasts the deadline by much.
constexpr int64_t kMostCost = 8'000'000;

bool fits_forms(const Case& test) {
  return std::ranges::all_of(
      test.calls, [&](const CallCase& call) { return fits_a_form(*test.subject.spec, call); });
}

}  // namespace

bool has_failure(const Judgement& judgement, Kind kind) {
  return is_failure(judgement.verdict) &&
         std::ranges::count(judgement.failures, kind, &Failure::kind) != 0;
}

Prober::Prober(const Bench& bench, Device& device, const Case& failing, Mode mode, Kind kind,
               int tries, Deadline deadline)
    : bench_(bench),
      device_(device),
      mode_(mode),
      kind_(kind),
      tries_(tries),
      deadline_(deadline),
      leniency_(bench.leniency(device, failing.subject, mode)),
      needs_fresh_workers_(failing.calls.size() > 1 && kind != Kind::nondeterministic),
      // A user's spec may allow less than its reference does, and a device need do no more.
      must_fit_form_(failing.subject.spec->name != failing.subject.spec->op->name ||
                     !failing.subject.spec->is_builtin) {}

bool Prober::is_valid(const Case& test) const {
  const auto is_sound = [&](const CallCase& call) {
    return is_testable(test.subject, call) && fits_in_place(test.subject, call);
  };
  return std::ranges::all_of(test.calls, is_sound) && (!must_fit_form_ || fits_forms(test));
}

std::optional<Probe> Prober::run(Case test) {
  throw_if_interrupted();
  if (std::chrono::steady_clock::now() > deadline_ || device_.is_lost()) throw OutOfTime();
  if (!is_valid(test) || cost_of(*test.subject.spec, test.calls.front()) > kMostCost)
    return std::nullopt;
  const Claim* claim = claim_for(device_.claims_covering(test.subject, mode_), test);
  if (claim == nullptr) return std::nullopt;
  test.name.clear();
  test.id = case_id(test);
  Probe probe{prepare(std::move(test), seed()), claim};
  if (!probe.prepared.error.empty()) return std::nullopt;
  if (needs_fresh_workers_) device_.workers().retire();
  for (int tries = 0; tries < tries_ && !is_failure(probe.judgement.verdict); ++tries) {
    probe.execution =
        std::move(execute(device_, {{&probe.prepared, claim, mode_}}, nullptr).front());
    probe.judgement = judge_assuming(probe, {});
  }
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
  Leniency leniency = leniency_;
  leniency.assumed = relaxations;
  return judge({&probe.prepared, probe.claim, mode_}, probe.execution, leniency);
}

}  // namespace opconform
