// A barely failing case fits inside any wider bound. So a cause is named only if it covers every
// failure among many cases, and the errors also look as that cause would make them.

#include <fmt/format.h>

#include <algorithm>

#include "harness/modes/explain/hypotheses.hpp"
#include "harness/modes/explain/rough_function.hpp"

namespace opconform {
namespace {

Relaxations only(Relaxation relaxation) { return Relaxations().with(relaxation); }

Hypothesis covered_by(Relaxation relaxation, std::string_view matches) {
  const std::string name = only(relaxation).names().front();
  return {name, fmt::format("{} (the relaxation {} would cover it)", matches, name)};
}

/// Tries the relaxations that excuse some elements, and widen no bound for the others.
std::optional<Hypothesis> special_values(Survey& survey) {
  constexpr std::array<std::pair<Relaxation, const char*>, 5> kCorners{
      {{Relaxation::nondeterministic, "right each time, but differs between runs"},
       {Relaxation::unsigned_zero, "wrong only in the sign of zero"},
       {Relaxation::flush_subnormals, "matches flushed subnormals"},
       {Relaxation::int64_as_int32, "wrong only where a value needs more than 32 bits"},
       {Relaxation::finite_math, "wrong only where an input is NaN or infinite"}}};
  for (const auto& [relaxation, matches] : kCorners) {
    if (survey.covers_all(only(relaxation))) return covered_by(relaxation, matches);
  }
  return std::nullopt;
}

/// How results were rounded, where the bound is narrow enough to tell. Distances are in ULPs, from
/// the true value to the nearest one of the format, so a tie is at one half.
struct Roundings {
  int64_t wrong = 0;
  int64_t wrong_toward_zero = 0;
  int64_t wrong_beside_a_tie = 0;
  /// The wrong roundings among values less than a quarter ULP from the nearest one, and how many
  /// chance would give. Stochastic rounding goes wrong with a probability equal to that distance,
  /// and so on average does rounding in one direction.
  int64_t plainly_wrong = 0;
  double plainly_wrong_by_chance = 0;

  explicit Roundings(Survey& survey) {
    // A cast rounds to each of its dtypes with other code.
    std::set<const FloatFormat*> formats;
    for_each_sample(survey.smallest(), {},
                    [&](const ComparedElement& sample) { formats.insert(&sample.format); });
    for (const Probe& probe : survey.probes()) {
      for_each_sample(probe, {}, [&](const ComparedElement& sample) {
        if (formats.contains(&sample.format)) add(sample);
      });
    }
  }

  void add(const ComparedElement& sample) {
    const double want = sample.strict.value;
    const double ulp = sample.format.ulp(want);
    const double nearest = sample.format.round(want);
    if (sample.strict.radius > ulp / 8 || !std::isfinite(nearest)) return;
    const double distance = std::abs(want - nearest) / ulp;
    if (distance < 0.25) plainly_wrong_by_chance += distance;
    if (std::abs(sample.got - want) <= std::abs(nearest - want) + 2 * sample.strict.radius &&
        (sample.got == nearest || !sample.strict.is_exact()))
      return;
    ++wrong;
    wrong_toward_zero += std::abs(sample.got) < std::abs(want) ? 1 : 0;
    wrong_beside_a_tie += distance >= 0.4375 ? 1 : 0;
    plainly_wrong += distance < 0.25 ? 1 : 0;
  }
};

std::optional<Hypothesis> rounding_direction(Survey& survey) {
  const Relaxations either_way = only(Relaxation::stochastic_rounding);
  // On top of a narrow accumulator, it can come to accept anything.
  if (!survey.covers_all(either_way) ||
      survey.prober().judge_assuming(survey.smallest(), either_way).verdict ==
          Verdict::unconstrained)
    return std::nullopt;
  const Roundings found(survey);
  const double least = std::max(found.plainly_wrong_by_chance / 2, 2.0);
  if (static_cast<double>(found.plainly_wrong) < least) return std::nullopt;
  if (found.wrong_toward_zero < found.wrong)
    return covered_by(Relaxation::stochastic_rounding,
                      "within the bound but for the direction of rounding");
  return Hypothesis{
      "truncation",
      covered_by(Relaxation::stochastic_rounding, "matches truncation in place of rounding").text};
}

/// Only where nothing but the last rounding can err: elsewhere any small error shows beside ties.
std::optional<Hypothesis> double_rounding(Survey& survey) {
  bool is_exact = true;
  for_each_sample(survey.smallest(), {},
                  [&](const ComparedElement& sample) { is_exact &= sample.strict.is_exact(); });
  if (!is_exact || !survey.covers_all(only(Relaxation::stochastic_rounding))) return std::nullopt;
  const Roundings found(survey);
  if (found.wrong == 0 || found.wrong_beside_a_tie < found.wrong) return std::nullopt;
  return Hypothesis{"double_rounding",
                    "wrong only at or beside a tie between two values, as from rounding twice"};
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

/// Whether the relaxation covers every failure while its bound stays tight. On a long sum, one that
/// widens radii can come to accept anything.
bool fits(Survey& survey, Relaxation relaxation) {
  return stays_tight(survey.smallest(), only(relaxation)) && survey.covers_all(only(relaxation));
}

/// The largest share of what a relaxation adds to a radius that an element needs.
double share_used(Survey& survey, Relaxation relaxation) {
  double most = 0;
  for (const Probe& probe : survey.probes()) {
    if (!is_failure(probe.judgement.verdict)) continue;
    for_each_sample(probe, only(relaxation), [&](const ComparedElement& sample) {
      const double added = sample.relaxed.radius - sample.strict.radius;
      const double needed = std::abs(sample.got - sample.strict.value) - sample.strict.radius -
                            sample.format.ulp(sample.got) / 2;
      if (added > 0) most = std::max(most, needed / added);
    });
  }
  return most;
}

std::optional<Hypothesis> narrow_factors(Survey& survey) {
  struct Factors {
    Relaxation relaxation;
    int precision;
    const char* matches;
  };
  const DType dtype = survey.subject().dtype;
  for (const auto& [relaxation, precision, matches] :
       {Factors{Relaxation::matmul_tf32, 11, "matches TF32 inputs"},
        Factors{Relaxation::matmul_bf16, 8, "matches bfloat16 inputs"}}) {
    // Inputs that have no more bits lose none, and a finer format would use far less of the room.
    if (!is_float(dtype) || format_of(dtype).precision <= precision || !fits(survey, relaxation) ||
        share_used(survey, relaxation) < 1.0 / 16)
      continue;
    Hypothesis found = covered_by(relaxation, matches);
    if (survey.admits_zeros(only(relaxation)))
      found.text = fmt::format("{}, but the relaxation for that would accept all zeros", matches);
    return found;
  }
  return std::nullopt;
}

/// Whether some error is as large as a rounding to the storage type would make it.
bool errs_like_the_storage_type(Survey& survey) {
  return std::ranges::any_of(survey.probes(), [](const Probe& probe) {
    if (!is_failure(probe.judgement.verdict) || !has_values(probe, "ordinary")) return false;
    bool found = false;
    for_each_sample(probe, {}, [&](const ComparedElement& sample) {
      const double ulp = sample.format.ulp(sample.got);
      found |= std::abs(sample.got - sample.strict.value) - sample.strict.radius > 0.5625 * ulp;
    });
    return found;
  });
}

std::optional<Hypothesis> narrow_steps(Survey& survey) {
  const bool steps_fit = fits(survey, Relaxation::narrow_intermediates);
  const bool sums_fit = fits(survey, Relaxation::narrow_accumulate);
  if (!steps_fit && !sums_fit) return std::nullopt;
  const std::string_view dtype = name_of(survey.subject().dtype);
  const Relaxations steps = only(Relaxation::narrow_intermediates);
  // Only the error of an accumulator outgrows that of the other steps. On a long sum it can lose
  // every digit, so no bound for it can shut out zeros there.
  if (sums_fit && !survey.covers_long_sums(steps))
    return covered_by(Relaxation::narrow_accumulate,
                      fmt::format("matches a {} accumulator", dtype));
  if (!errs_like_the_storage_type(survey)) return std::nullopt;
  if (steps_fit && !survey.admits_zeros(steps))
    return covered_by(Relaxation::narrow_intermediates,
                      fmt::format("no worse than intermediates in {}", dtype));
  if (!steps_fit && !survey.admits_zeros(only(Relaxation::narrow_accumulate)))
    return covered_by(Relaxation::narrow_accumulate,
                      fmt::format("matches a {} accumulator", dtype));
  return Hypothesis{
      only(steps_fit ? Relaxation::narrow_intermediates : Relaxation::narrow_accumulate)
          .names()
          .front(),
      fmt::format(
          "no worse than intermediates in {}, but the relaxation for that would accept all zeros",
          dtype)};
}

/// Shortcuts that only attention, the convolutions and quantised products have.
std::optional<Hypothesis> faster_algorithm(Survey& survey) {
  constexpr std::array<std::pair<Relaxation, const char*>, 4> kAlgorithms{
      {{Relaxation::narrow_probabilities,
        "no worse than rounding the weights, as FlashAttention does"},
       {Relaxation::fast_convolution,
        "no worse than a convolution by Winograd's algorithm or the FFT"},
       {Relaxation::float8_accumulate, "no worse than a float8 unit that keeps 13 bits of a sum"},
       {Relaxation::quantized_activations,
        "matches activations that are rounded to 8 bits by blocks"}}};
  for (const auto& [relaxation, matches] : kAlgorithms) {
    if (survey.covers(survey.smallest(), only(relaxation)) && fits(survey, relaxation))
      return covered_by(relaxation, matches);
  }
  return std::nullopt;
}

/// Whether the error is too small to come from a rounding to the storage type, or from a wrong
/// formula.
bool is_finer_than_storage(const DeclaredFigure& figure, DType dtype) {
  const double epsilon = format_of(compute_type(dtype)).epsilon;
  const double error = figure.figure * (figure.kind == FigureKind::ulp ? epsilon : 1);
  return error <=
         (compute_type(dtype) == component_type(dtype) ? 0x1p-8 : format_of(dtype).epsilon / 8);
}

std::optional<Hypothesis> inexact_arithmetic(Survey& survey) {
  const std::vector<RoughFunction> rough = rough_functions(survey);
  const bool is_seen_alone = !rough.empty() && (rough[0].is_the_op || rough[0].is_rough_alone);
  if (!is_seen_alone) {
    if (auto factors = narrow_factors(survey)) return factors;
  }
  const bool is_fine =
      !rough.empty() && is_finer_than_storage(rough[0].figure, survey.subject().dtype);
  if (is_fine && rough[0].figure.kind == FigureKind::ulp) return hypothesis_of(rough);
  const Relaxations approximate = only(Relaxation::approximate_math);
  if (survey.covers_all(approximate) && !survey.admits_zeros(approximate))
    return covered_by(Relaxation::approximate_math, "the errors are small in absolute terms");
  if (is_fine) return hypothesis_of(rough);
  if (auto algorithm = faster_algorithm(survey)) return algorithm;
  if (auto steps = narrow_steps(survey)) return steps;
  return is_seen_alone ? std::optional(hypothesis_of(rough)) : std::nullopt;
}

}  // namespace

std::optional<Hypothesis> cut_corner(const Case& failing, const Shrunk& shrunk, Prober& prober) {
  std::optional<Probe> smallest =
      prober.kind() < Kind::value ? std::nullopt : prober.run(shrunk.smallest);
  if (!smallest || !is_failure(smallest->judgement.verdict)) return std::nullopt;
  Survey survey(failing, shrunk, prober, std::move(*smallest));
  for (const auto test :
       {special_values, rounding_direction, double_rounding, inexact_arithmetic}) {
    if (std::optional<Hypothesis> found = test(survey)) return found;
  }
  return std::nullopt;
}

}  // namespace opconform
