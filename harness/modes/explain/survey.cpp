#include "harness/modes/explain/survey.hpp"

#include <algorithm>

#include "harness/generate/suite.hpp"
#include "harness/modes/explain/linked_extent.hpp"

namespace opconform {
namespace {

/// Longer than a 16-bit accumulator can count.
constexpr int64_t kLongSum = 4099;
/// A shrunk case with more elements is not lengthened: it would show little, and take too long.
constexpr int64_t kMostElementsToLengthen = 64;
constexpr int64_t kMostCostOfLarge = 100'000;
constexpr size_t kLargeCasesOfEachSort = 4;
constexpr int64_t kLongAxis = 32;
/// Fewer values can all lie near zero by chance.
constexpr int64_t kFewestForZeros = 16;

Case refilled(Case test, const Values& values) {
  for (CallCase& call : test.calls) {
    call = with_values(*test.subject.spec, call, values);
    if (test.subject.direction == Direction::backward)
      call.cotangent_values = {values.pattern == "constant" ? "constant" : "whole"};
  }
  return test;
}

bool has_values(const Case& test, std::string_view pattern) {
  const CallCase& call = test.calls.front();
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.inputs[i] && test.subject.spec->input_at(i).role == Role::data &&
        call.inputs[i]->values.pattern != pattern)
      return false;
  }
  return true;
}

/// The second longest axis of an input. The errors of nested sums multiply where both are long.
int64_t breadth_of(const Case& test) {
  int64_t breadth = 0;
  for (const auto& input : test.calls.front().inputs) {
    Shape shape = input ? input->shape : Shape{};
    std::ranges::sort(shape, std::greater());
    if (shape.size() > 1) breadth = std::max(breadth, shape[1]);
  }
  return breadth;
}

Case with_long_axes_doubled(Case test) {
  for (auto& input : test.calls.front().inputs) {
    if (!input) continue;
    for (int64_t& extent : input->shape) extent *= extent >= kLongAxis ? 2 : 1;
  }
  return test;
}

/// The costliest and the broadest cases of the standard tier that are quick, on ordinary data.
std::vector<Probe> run_large_cases(const Subject& subject, Prober& prober) {
  const auto cost = [&](const Case& test) { return cost_of(*subject.spec, test.calls.front()); };
  std::vector<Case> cases = generate_cases(subject, Tier::standard);
  std::erase_if(cases, [&](const Case& test) {
    return test.invalid || test.calls.size() > 1 || !has_values(test, "ordinary") ||
           cost(test) > kMostCostOfLarge;
  });
  std::vector<Probe> probes;
  const auto run_first = [&](const auto& vary) {
    const size_t enough = probes.size() + kLargeCasesOfEachSort;
    for (auto test = cases.begin(); test != cases.end() && probes.size() < enough; ++test) {
      if (std::optional<Probe> probe = prober.run(vary(*test))) probes.push_back(std::move(*probe));
    }
  };
  std::ranges::stable_sort(cases, std::greater(), cost);
  run_first(std::identity());
  std::ranges::stable_sort(cases, std::greater(), breadth_of);
  run_first(with_long_axes_doubled);
  return probes;
}

bool lets_zeros_pass(const Probe& probe, Relaxations assumed) {
  if (!has_values(probe, "ordinary")) return false;
  int64_t elements = 0;
  bool strictly = true;
  bool relaxed = true;
  for_each_sample(probe, assumed, [&](const ComparedElement& sample) {
    ++elements;
    strictly &= sample.strict.reaches_zero();
    relaxed &= sample.relaxed.reaches_zero();
  });
  return elements >= kFewestForZeros && relaxed && !strictly;
}

}  // namespace

std::vector<Probe> run_all(std::vector<Case> cases, Prober& prober) {
  std::vector<Probe> probes;
  for (Case& test : cases) {
    std::optional<Probe> probe = test.invalid ? std::nullopt : prober.run(std::move(test));
    if (probe) probes.push_back(std::move(*probe));
  }
  return probes;
}

bool has_values(const Probe& probe, std::string_view pattern) {
  return has_values(probe.prepared.test, pattern);
}

void for_each_sample(const Probe& probe, Relaxations relaxations,
                     const std::function<void(const ComparedElement&)>& visit) {
  const std::vector<CallOutcome>& calls = probe.execution.calls;
  if (calls.empty() || calls.front().status != CallStatus::ok) return;
  const Subject& subject = probe.prepared.test.subject;
  const PreparedCall& call = probe.prepared.calls.front();
  const DecodedCall decoded(subject, call, calls.front());
  const Answer relaxed = answer_for(subject, call.call, call.cotangents, relaxations);
  for (size_t index = 0; index < decoded.actual.size(); ++index) {
    const Result& want = call.answer.results[index];
    const std::vector<Ball>& got = decoded.actual[index].reals;
    const std::vector<Ball>& widened = relaxed.results[index].reals;
    if (got.size() != want.reals.size() || got.size() != widened.size()) continue;
    for (size_t i = 0; i < got.size(); ++i) {
      if (std::isfinite(got[i].value) && want.reals[i].is_finite())
        visit({got[i].value, want.reals[i], widened[i], format_of(want.dtype)});
    }
  }
}

const std::vector<Probe>& Survey::probes() {
  if (probes_) return *probes_;
  std::vector<Case> cases = generate_cases(failing_.subject, Tier::smoke);
  cases.insert(cases.end(), {failing_, shrunk_.patterned, shrunk_.smallest});
  for (const Case& base : {failing_, shrunk_.patterned}) {
    for (const Values& values :
         std::vector<Values>{{}, {"whole"}, {"rare", {0}}, {"spike", {1}}, {"constant"}})
      cases.push_back(refilled(base, values));
  }
  // Integers that fit 32 bits, but not the significand of a float32.
  if (failing_.subject.dtype == DType::int64)
    cases.push_back(refilled(failing_, {"range", {0x1p24, 0x1p24 + 64}}));
  return probes_.emplace(run_all(std::move(cases), prober_));
}

bool Survey::is_other_finding(const Judgement& judgement) const {
  return prober_.kind() == Kind::value && is_failure(judgement.verdict) &&
         judgement.failures.front().kind == Kind::special_value;
}

bool Survey::covers(const Probe& probe, Relaxations assumed) const {
  if (!is_failure(probe.judgement.verdict)) return true;
  const Judgement judgement = prober_.judge_assuming(probe, assumed);
  const Verdict verdict = judgement.verdict;
  return verdict == Verdict::unconstrained || conforms(verdict) || is_other_finding(judgement);
}

bool Survey::covers_all(Relaxations assumed) {
  return covers(smallest_, assumed) &&
         std::ranges::all_of(probes(), [&](const Probe& probe) { return covers(probe, assumed); });
}

bool Survey::covers_long_sums(Relaxations assumed) {
  if (!long_sums_) {
    std::vector<Case> cases;
    const Case& base = shrunk_.patterned;
    if (base.elements() <= kMostElementsToLengthen) {
      for (const LinkedExtent& extent : LinkedExtent::all_of(base, true))
        cases.push_back(refilled(extent.with(base, kLongSum), {"constant"}));
    }
    long_sums_ = run_all(std::move(cases), prober_);
  }
  return std::ranges::all_of(*long_sums_,
                             [&](const Probe& probe) { return covers(probe, assumed); });
}

bool Survey::admits_zeros(Relaxations assumed) {
  const auto in_one = [&](const Probe& probe) {
    return lets_zeros_pass(probe, assumed.with(probe.execution.promises.relaxations));
  };
  if (std::ranges::any_of(probes(), in_one)) return true;
  if (!large_) large_ = run_large_cases(subject(), prober_);
  return std::ranges::any_of(*large_, in_one);
}

}  // namespace opconform
