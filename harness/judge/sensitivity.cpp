#include "harness/judge/sensitivity.hpp"

namespace opconform {
namespace {

/// These excuse single elements, and widen no bound of an ordinary one.
Relaxations widening_part(Relaxations relaxations) {
  for (const Relaxation one :
       {Relaxation::flush_subnormals, Relaxation::finite_math, Relaxation::unsigned_zero,
        Relaxation::int64_as_int32, Relaxation::nondeterministic})
    relaxations = relaxations.without(one);
  return relaxations;
}

/// The ULP is for the rounding of the wrong value and of the bound's end.
double by_elements(const Result& truth, const Result& allowed) {
  const FloatFormat& format = format_of(truth.dtype);
  double least = kInfinity;
  for (size_t i = 0; i < truth.reals.size(); ++i) {
    const double value = truth.reals[i].value;
    const Ball bound = allowed.reals[i];
    if (!(std::abs(value) >= format.smallest_normal && bound.reach() < format.largest)) continue;
    const double room = std::abs(bound.value - value) + bound.radius + format.ulp(bound.reach());
    least = std::min(least, room / std::abs(value));
  }
  return least;
}

/// Lowers `error` for as long as the check still refuses it.
double by_aggregate(const Check& check, const Answer& truth, double error) {
  constexpr double kStep = 1.1;
  const size_t result = check.members.front().result;
  const Result& right = truth.results[result];
  std::vector<Tensor> wrong(result + 1);
  wrong[result] = Tensor::zeros(right);
  // No smaller error survives the rounding of every result.
  const double least = format_of(right.dtype).epsilon;
  while (error / kStep > least) {
    for (const Place& member : check.members)
      wrong[result].reals[member.position] =
          as_stored(right.reals[member.position].value * (1 + error / kStep), right.dtype);
    if (check.run({wrong, {}}).violations.empty()) break;
    error /= kStep;
  }
  return error;
}

}  // namespace

double smallest_error_caught(const Subject& subject, const PreparedCall& prepared,
                             Relaxations declared) {
  const Relaxations widening = widening_part(declared);
  const Answer relaxed = widening.empty()
                             ? Answer{}
                             : answer_for(subject, prepared.call, prepared.cotangents, widening);
  const Answer& allowed = widening.empty() ? prepared.answer : relaxed;
  double worst = 0;
  for (size_t result = 0; result < prepared.poison.size(); ++result) {
    const Result& truth = prepared.answer.results[result];
    if (truth.drawn)
      worst = std::max(worst, allowed.results[result].drawn.value_or(Drawn{0, 1}).resolution);
    // No share of a zero is an error, and an exponent is as exact as an integer.
    const auto is_zero = [](Ball x) { return x.value == 0; };
    if (!prepared.poison[result] || truth.judged_by_check || truth.dtype == DType::float8_e8m0fnu ||
        std::ranges::all_of(truth.reals, is_zero))
      continue;
    double error = by_elements(truth, allowed.results[result]);
    for (const Check& check : allowed.checks) {
      if (check.is_aggregate && check.members.front().result == result && error < kInfinity)
        error = by_aggregate(check, prepared.answer, error);
    }
    worst = std::max(worst, error);
  }
  return worst;
}

}  // namespace opconform
