#include "reference/numeric_gradient.hpp"

#include "reference/evaluate.hpp"
#include "reference/influence.hpp"

namespace opconform {
namespace {

constexpr double kRelativeStep = 0x1p-13;
// Far from a simple fraction, so that a staircase cannot look like a line at both step sizes.
constexpr double kSecondStep = 633.0 / 1024;
constexpr std::array kSteps{1.0, -1.0, kSecondStep, -kSecondStep};
constexpr double kSafetyFactor = 4;

bool is_extreme(Ball x) {
  const double magnitude = std::abs(x.value);
  return !(magnitude <= 0x1p10) || (magnitude > 0) != (magnitude >= 0x1p-10);
}

/// The elements of `input` that share an output with an extreme element of any input.
Marks near_extremes(const Influence& influence, const Call& call, size_t input) {
  Marks outputs;
  for (size_t other = 0; other < call.inputs.size(); ++other) {
    if (!call.has(other) || std::ranges::none_of(call.input(other).reals, is_extreme)) continue;
    Marks extremes(number_count(call.input(other)));
    std::ranges::transform(call.input(other).reals, extremes.begin(), is_extreme);
    const Marks reached = influence.outputs_reached_from(other, extremes);
    outputs.resize(reached.size());
    std::ranges::transform(outputs, reached, outputs.begin(), std::bit_or());
  }
  return influence.elements_reaching(input, outputs);
}

/// An element that moves around `x` by steps of up to `h`.
struct Move {
  int64_t position;
  double x;
  double h;
};

double step_at(double x) { return kRelativeStep * (x == 0 ? 1 : std::min(std::abs(x), 1.0)); }

/// The loss of one part at x + h, x - h, x + rh and x - rh, less the loss at x.
struct Samples {
  std::array<double, 4> change{};
  double rounding = 0;
};

Ball extrapolate(const Samples& samples, double x, double h) {
  const auto [up, down, near_up, near_down] = samples.change;
  const double r = kSecondStep;
  const double far = (up - down) / (2 * h);
  const double near = (near_up - near_down) / (2 * r * h);
  const double slope = (near - r * r * far) / (1 - r * r);
  // Second differences shrink with the square of the step, except across a kink.
  const double kink = std::abs((near_up + near_down) / (r * r) - (up + down)) / h;
  // A loss among the subnormals has lost digits that no relative error accounts for.
  const double rounding = (samples.rounding + 0x1p-52 * std::abs(x * slope) + 0x1p-1022) / h;
  const double error =
      kSafetyFactor * (std::abs(near - far) + kink + rounding) + 1e-9 * std::abs(slope);
  return error <= 1e-5 * std::abs(slope) + 1e-7 ? Ball(slope, error) : unconstrained(slope);
}

/// Round k moves the k-th element of every part at once. There are none if it takes too many.
std::vector<std::vector<Move>> rounds_of(const std::vector<Ball>& x, const IndependentParts& parts,
                                         Marks still, size_t most_rounds) {
  for (const int64_t i : parts.frozen) still[i] = 1;
  std::vector<std::vector<Move>> rounds;
  std::vector<size_t> taken(parts.count);
  for (int64_t i = 0; i < std::ssize(x); ++i) {
    if (still[i] != 0 || is_extreme(x[i])) continue;
    const size_t round = taken[parts.of_input[i]]++;
    if (round == most_rounds) return {};
    if (round == rounds.size()) rounds.emplace_back().reserve(parts.count);
    rounds[round].push_back({i, x[i].value, step_at(x[i].value)});
  }
  return rounds;
}

/// Notes, as sample `s` of each part, how the loss differs between `centre` and `moved`.
void add_sample(size_t s, const Answer& centre, const Answer& moved,
                const std::vector<Tensor>& cotangents, const IndependentParts& parts,
                std::vector<Samples>& samples) {
  for (size_t output = 0; output < cotangents.size(); ++output) {
    const std::vector<Ball>& cotangent = cotangents[output].reals;
    // A shape that follows the data has jumped, so the loss has no slope here.
    if (moved.results[output].shape != centre.results[output].shape) {
      for (Samples& part : samples) part.rounding = kInfinity;
      return;
    }
    const int64_t* part_of = parts.of_output.data() + flat_position(cotangents, {output, 0});
    const std::vector<Ball>& before = centre.results[output].reals;
    const std::vector<Ball>& after = moved.results[output].reals;
    for (size_t j = 0; j < cotangent.size();) {
      // Neighbours are often in one part, whose sums then stay in registers.
      const int64_t part = part_of[j];
      double change = samples[part].change[s];
      double rounding = samples[part].rounding;
      do {
        const double weight = cotangent[j].value;
        const Ball y = after[j];
        change += weight * (y.value - before[j].value);
        rounding +=
            std::abs(weight) * std::max(y.radius, 0x1p-50 * std::abs(y.value)) / kSteps.size();
      } while (++j < cotangent.size() && part_of[j] == part);
      samples[part].change[s] = change;
      samples[part].rounding = rounding;
    }
  }
}

int64_t elements_in(const Call& call, const std::vector<Tensor>& cotangents) {
  int64_t count = 0;
  for (const Tensor& cotangent : cotangents) count += std::ssize(cotangent.reals);
  for (const auto& input : call.inputs) count += input ? input->count() : 0;
  return count;
}

}  // namespace

std::vector<Ball> numeric_gradient(const Op& op, const Call& call,
                                   const std::vector<Tensor>& cotangents, size_t input,
                                   const UlpFigures& figures, int64_t budget) {
  const Tensor& x = call.input(input);
  std::vector<Ball> gradient(number_count(x), unconstrained(0));
  const int64_t work = elements_in(call, cotangents);
  if (x.reals.empty() || work > budget) return gradient;
  const Influence influence(op, call, total_count(cotangents));
  const IndependentParts& parts = influence.parts(input);
  const auto rounds =
      rounds_of(x.reals, parts, near_extremes(influence, call, input), budget / work);
  if (rounds.empty()) return gradient;

  const Precision in_double{.storage = DType::float64, .figures = &figures, .whole_range = true};
  const OutputTypes types = op.infer(call);
  const Answer centre = evaluate(op, call, types, in_double);
  Call moved = call;
  std::vector<Ball>& moving = moved.inputs[input]->reals;
  for (const std::vector<Move>& round : rounds) {
    std::vector<Samples> samples(parts.count);
    for (size_t s = 0; s < kSteps.size(); ++s) {
      for (const Move& move : round) moving[move.position] = move.x + kSteps[s] * move.h;
      add_sample(s, centre, evaluate(op, moved, types, in_double), cotangents, parts, samples);
    }
    for (const auto& [i, value, h] : round) {
      moving[i] = x.reals[i];
      gradient[i] = extrapolate(samples[parts.of_input[i]], value, h);
    }
  }
  return gradient;
}

Reconciliation reconcile(std::vector<Ball>& analytic, const std::vector<Ball>& numeric) {
  Reconciliation result;
  for (size_t i = 0; i < analytic.size(); ++i) {
    if (!analytic[i].is_finite() || !numeric[i].is_finite()) continue;
    ++result.compared;
    const double distance = std::abs(analytic[i].value - numeric[i].value);
    if (distance > analytic[i].radius + numeric[i].radius) {
      if (!result.disagreement) result.disagreement = i;
    } else if (distance <= numeric[i].radius && numeric[i].radius <= analytic[i].radius / 16) {
      analytic[i] = {numeric[i].value, analytic[i].radius + distance};
    }
  }
  return result;
}

}  // namespace opconform
