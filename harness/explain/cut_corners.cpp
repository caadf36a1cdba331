// A barely failing case fits inside any wider bound, so a relaxation is named only if it covers
// every failure among many cases, those for which it widens nothing included.
#include <fmt/format.h>

#include <algorithm>

#include "harness/cases/suite.hpp"
#include "harness/explain/hypotheses.hpp"

namespace opconform {
namespace {

struct Corner {
  Relaxation relaxation;
  const char* matches;
  /// It widens a radius, which on a long sum can come to accept anything.
  bool widens = false;
};

/// The more a relaxation covers, the later it comes.
constexpr std::array<Corner, 11> kCorners{
    {{Relaxation::nondeterministic, "right each time, but differs between runs"},
     {Relaxation::unsigned_zero, "wrong only in the sign of zero"},
     {Relaxation::flush_subnormals, "matches flushed subnormals"},
     {Relaxation::int64_as_int32, "wrong only where a value needs more than 32 bits"},
     {Relaxation::finite_math, "wrong only where an input is NaN or infinite"},
     {Relaxation::stochastic_rounding, "within the bound but for the direction of rounding"},
     {Relaxation::matmul_tf32, "matches TF32 inputs", true},
     {Relaxation::matmul_bf16, "matches bfloat16 inputs", true},
     {Relaxation::narrow_accumulate, "matches a {} accumulator", true},
     {Relaxation::approximate_math, "the errors are small in absolute terms"},
     {Relaxation::narrow_intermediates, "no worse than intermediates in {}", true}}};

std::vector<Probe> failing_probes(const Case& failing, const Shrunk& shrunk, Prober& prober) {
  std::vector<Case> cases = generate_cases(failing.subject, Tier::smoke);
  cases.insert(cases.end(), {failing, shrunk.patterned, shrunk.smallest});
  for (const Case& base : {failing, shrunk.patterned}) {
    for (const Values& values : std::vector<Values>{{}, {"whole"}, {"rare", {0}}, {"spike", {1}}}) {
      Case& varied = cases.emplace_back(base);
      for (CallCase& call : varied.calls) {
        call = with_values(*base.subject.spec, call, values);
        if (base.subject.direction == Direction::backward) call.cotangent_values = {"whole"};
      }
    }
  }
  std::vector<Probe> probes;
  for (Case& test : cases) {
    std::optional<Probe> probe = test.invalid ? std::nullopt : prober.run(std::move(test));
    if (probe && is_failure(probe->judgement.verdict)) probes.push_back(std::move(*probe));
  }
  return probes;
}

bool stays_tight(const Probe& probe, Relaxations relaxations) {
  const PreparedCall& call = probe.prepared.calls.back();
  double largest = 0;
  double widest = 0;
  for (const Result& result :
       answer_for(probe.prepared.test.subject, call.call, call.cotangents, relaxations).results) {
    for (const Ball& element : result.reals) {
      largest = std::max(largest, std::abs(element.value));
      widest = std::max(widest, element.radius);
    }
  }
  return widest <= largest / 4;
}

bool errs_toward_zero(const Probe& probe) {
  const Attempt attempt(probe.prepared.test.subject, probe.prepared.calls[0],
                        probe.execution.replies[0]);
  const Answer& answer = attempt.prepared.answer;
  return std::ranges::all_of(compare(attempt, answer, {}), [&](const Discrepancy& wrong) {
    if (!wrong.place) return false;
    const auto [result, position] = *wrong.place;
    return std::abs(attempt.actual[result].number(position)) <
           std::abs(answer.results[result].number(position));
  });
}

}  // namespace

std::optional<Hypothesis> cut_corner(const Case& failing, const Shrunk& shrunk, Prober& prober) {
  const std::optional<Probe> smallest =
      prober.kind() < Kind::value ? std::nullopt : prober.run(shrunk.smallest);
  if (!smallest || !is_failure(smallest->judgement.verdict)) return std::nullopt;
  std::vector<Probe> probes;
  for (const Corner& corner : kCorners) {
    const Relaxations assumed = Relaxations().with(corner.relaxation);
    const auto is_covered = [&](const Probe& probe) {
      return conforms(prober.judge_assuming(probe, assumed).verdict);
    };
    if (!is_covered(*smallest) || (corner.widens && !stays_tight(*smallest, assumed))) continue;
    if (probes.empty()) probes = failing_probes(failing, shrunk, prober);
    if (!std::ranges::all_of(probes, is_covered)) continue;
    const std::string name = assumed.names().front();
    const bool truncates = corner.relaxation == Relaxation::stochastic_rounding &&
                           std::ranges::all_of(probes, errs_toward_zero);
    const std::string matches =
        truncates ? "matches truncation in place of rounding"
                  : fmt::format(fmt::runtime(corner.matches), name_of(failing.subject.dtype));
    return Hypothesis{truncates ? "truncation" : name,
                      fmt::format("{} (the relaxation {} would cover it)", matches, name)};
  }
  return std::nullopt;
}

}  // namespace opconform
