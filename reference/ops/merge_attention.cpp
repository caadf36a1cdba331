#include "reference/families/decays.hpp"
#include "reference/families/labelled_axes.hpp"
#include "reference/families/ranged.hpp"
#include "reference/numbers/accumulators.hpp"
#include "reference/numbers/functions.hpp"
#include "reference/numbers/logistic.hpp"
#include "reference/numbers/piecewise.hpp"

namespace opconform::merge_attention_ops {
namespace {

constexpr std::array<LabelledInput, 4> kInputs{{{"x", "thw"},
                                                {.name = "x_lse", .axes = "th", .mixed = true},
                                                {"y", "thw"},
                                                {.name = "y_lse", .axes = "th", .mixed = true}}};

using Pair = std::array<Ball, 2>;

/// One head of one token: the share that each of its two sides has in the result.
struct Merge {
  Pair logs;
  Ball lse = -kInfinity;
  Pair weights{};

  Merge(const Call& call, int64_t row) : logs{call.input(1).reals[row], call.input(3).reals[row]} {
    if (logs[0].is_exactly(-kInfinity) && logs[1].is_exactly(-kInfinity)) return;
    // Some kernels take +inf to mean that a side has no keys, and others give NaN.
    if (logs[0].value == kInfinity || logs[1].value == kInfinity) {
      lse = weights[0] = weights[1] = unconstrained(kNaN);
      return;
    }
    Ball shift = max(logs[0], logs[1]);
    // Any shift gives the same results, so an error in the maximum is no error in them.
    if (shift.is_finite()) shift.radius = 0;
    const Pair terms{exp_in_either_base(logs[0] - shift), exp_in_either_base(logs[1] - shift)};
    const Ball total = terms[0] + terms[1];
    lse = shift + real::log(total);
    for (const size_t side : {0, 1})
      weights[side] = hull(terms[side] / total, sigmoid(logs[side] - logs[1 - side]));
    admit_weights_from(lse);
  }

  /// FlashAttention finds each weight from the merged logsumexp.
  void admit_weights_from(Ball merged) {
    if (std::isinf(merged.value)) return;
    for (const size_t side : {0, 1})
      weights[side] = hull(weights[side], exp_in_either_base(logs[side] - merged));
  }

  [[nodiscard]] Ball of(Ball x, Ball y) const {
    const Ball sum = weighted(x, weights[0]) + weighted(y, weights[1]);
    // Ring attention moves from the first side towards the second.
    const Ball moved = x - weights[1] * (x - y);
    if (sum.is_finite()) return std::isinf(lse.value) ? sum : hull(sum, moved);
    // A kernel may skip a side that has no weight.
    return weights[0].reaches_zero() || weights[1].reaches_zero() ? unconstrained(sum.value) : sum;
  }
};

void merge(const Call& call, Answer& answer) {
  const int64_t width = call.input(0).shape[2];
  const Row& x = call.input(0).reals;
  const Row& y = call.input(2).reals;
  for (int64_t row = 0; row < call.input(1).count(); ++row) {
    const Merge merged(call, row);
    answer.results[1].reals[row] = merged.lse;
    for (int64_t i = row * width; i < (row + 1) * width; ++i)
      answer.results[0].reals[i] = merged.of(x[i], y[i]);
  }
}

void merge_gradients(const Call& call, const Upstream& upstream, Answer& gradients) {
  const int64_t width = call.input(0).shape[2];
  const Row& g = upstream.cotangents[0].reals;
  for (int64_t row = 0; row < call.input(1).count(); ++row) {
    const auto dot_with_g = [&](const Tensor& values) {
      Sum<> sum;
      for (int64_t i = row * width; i < (row + 1) * width; ++i)
        sum.add_product(g[i], values.reals[i]);
      return sum.total_within(deviations_if(call.random.cotangents));
    };
    Merge merged(call, row);
    merged.admit_weights_from(upstream.outputs[1].reals[row]);
    const Pair dots{dot_with_g(call.input(0)), dot_with_g(call.input(2))};
    const Pair& weights = merged.weights;
    const Ball mean =
        hull(weights[0] * dots[0] + weights[1] * dots[1], dot_with_g(upstream.outputs[0]));
    const Ball of_lse = upstream.cotangents[1].reals[row];
    for (const size_t side : {0, 1}) {
      for (int64_t i = row * width; i < (row + 1) * width; ++i)
        gradients.results[2 * side].reals[i] = weights[side] * g[i];
      gradients.results[2 * side + 1].reals[row] =
          weights[side] * dots[side] + weights[side] * (of_lse - mean);
    }
  }
}

const Definitions definitions{ranged({
    .name = "merge_attention",
    .infer =
        [](const Call& call) {
          const LabelledAxes axes(call, kInputs);
          return OutputTypes{call.input(0), {call.input(1).dtype, axes.shape("th")}};
        },
    .forward = merge,
    .backward = merge_gradients,
    .parts =
        [](const Call& call, size_t input) {
          return LabelledAxes(call, kInputs).parts(kInputs.at(input).axes, {"thw", "th"});
        },
})};

}  // namespace
}  // namespace opconform::merge_attention_ops
