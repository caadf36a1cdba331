#include "reference/numeric_gradient.hpp"

#include "reference/evaluate.hpp"
#include "reference/influence.hpp"

namespace opconform {
namespace {

constexpr double kRelativeStep = 0x1p-13;
// Far from a simple fraction, so that a staircase cannot look like a line at both step sizes.
constexpr double kSecondStep = 633.0 / 1024;
constexpr double kSafetyFactor = 4;

bool is_extreme(const Tensor& tensor, int64_t position) {
  const double magnitude = is_float(tensor.dtype) ? std::abs(tensor.reals[position].value) : 0;
  return magnitude != 0 && !(magnitude >= 0x1p-10 && magnitude <= 0x1p10);
}

double step_at(double x) { return kRelativeStep * (x == 0 ? 1 : std::min(std::abs(x), 1.0)); }

/// The loss of one lane at x + h, x - h, x + rh and x - rh, less the loss at x.
struct Samples {
  std::array<double, 4> change{};
  double rounding = 0;
};

Ball extrapolate(const Samples& samples, double x) {
  const auto [up, down, near_up, near_down] = samples.change;
  const double h = step_at(x);
  const double r = kSecondStep;
  const double far = (up - down) / (2 * h);
  const double near = (near_up - near_down) / (2 * r * h);
  const double slope = (near - r * r * far) / (1 - r * r);
  // Second differences shrink with the square of the step, except across a kink.
  const double kink = std::abs((near_up + near_down) / (r * r) - (up + down)) / h;
  const double rounding = (samples.rounding + 0x1p-52 * std::abs(x * slope)) / h;
  const double error =
      kSafetyFactor * (std::abs(near - far) + kink + rounding) + 1e-9 * std::abs(slope);
  return error <= 1e-5 * std::abs(slope) + 1e-7 ? Ball(slope, error) : unconstrained(slope);
}

/// Round k moves the k-th element of every lane at once.
std::vector<IndexMap> rounds_of(const Tensor& x, const Lanes& lanes, Marks still) {
  for (const int64_t i : lanes.frozen) still[i] = 1;
  std::vector<IndexMap> rounds;
  std::vector<size_t> taken(lanes.count);
  for (int64_t i = 0; i < x.count(); ++i) {
    if (still[i] != 0 || is_extreme(x, i)) continue;
    const size_t round = taken[lanes.of_input[i]]++;
    if (round == rounds.size()) rounds.emplace_back();
    rounds[round].push_back(i);
  }
  return rounds;
}

/// Notes, as sample `s` of each lane, how the loss differs between `centre` and `moved`.
void add_sample(size_t s, const Answer& centre, const Answer& moved,
                const std::vector<Tensor>& cotangents, const Lanes& lanes,
                std::vector<Samples>& samples) {
  for (size_t output = 0; output < cotangents.size(); ++output) {
    const std::vector<Ball>& cotangent = cotangents[output].reals;
    // A shape that follows the data has jumped, so the loss has no slope here.
    if (moved.results[output].shape != centre.results[output].shape) {
      for (Samples& lane : samples) lane.rounding = kInfinity;
      return;
    }
    const int64_t first = flat_position(cotangents, {output, 0});
    for (size_t j = 0; j < cotangent.size(); ++j) {
      const Ball y = moved.results[output].reals[j];
      Samples& lane = samples[lanes.of_output[first + j]];
      lane.change[s] += cotangent[j].value * (y.value - centre.results[output].reals[j].value);
      lane.rounding += std::abs(cotangent[j].value) *
                       std::max(y.radius, 0x1p-50 * std::abs(y.value)) / lane.change.size();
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
  std::vector<Ball> gradient(x.count(), unconstrained(0));
  const int64_t work = elements_in(call, cotangents);
  if (work > budget) return gradient;
  const Influence influence(op, call, total_count(cotangents));
  const Lanes lanes = influence.lanes(input);
  const std::vector<IndexMap> rounds = rounds_of(
      x, lanes, influence.elements_reaching(input, influence.outputs_reached_by(is_extreme)));
  if (rounds.empty() || std::ssize(rounds) * work > budget) return gradient;

  const Precision in_double{.storage = DType::float64, .figures = &figures, .whole_range = true};
  const Answer centre = evaluate(op, call, in_double);
  Call moved = call;
  std::vector<Ball>& moving = moved.inputs[input]->reals;
  for (const IndexMap& round : rounds) {
    std::vector<Samples> samples(lanes.count);
    const std::array steps{1.0, -1.0, kSecondStep, -kSecondStep};
    for (size_t s = 0; s < steps.size(); ++s) {
      for (const int64_t i : round)
        moving[i] = x.reals[i].value + steps[s] * step_at(x.reals[i].value);
      add_sample(s, centre, evaluate(op, moved, in_double), cotangents, lanes, samples);
    }
    for (const int64_t i : round) {
      moving[i] = x.reals[i];
      gradient[i] = extrapolate(samples[lanes.of_input[i]], x.reals[i].value);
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
