#include "reference/families/loss_reduction.hpp"
#include "reference/families/ranged.hpp"
#include "reference/numbers/accumulators.hpp"
#include "reference/numbers/functions.hpp"
#include "reference/numbers/logistic.hpp"
#include "reference/numbers/piecewise.hpp"

namespace opconform::loss_ops {
namespace {

constexpr size_t kTarget = 1;

using Gradients = std::array<Ball, 2>;

/// A loss per element of two tensors of one shape.
struct Pointwise {
  Ball (*loss)(Ball x, Ball target, const Attributes&);
  /// Those of x and the target.
  Gradients (*gradients)(Ball x, Ball target, Ball cotangent, const Attributes&);
  /// The reduction may be "batchmean".
  bool has_batch_mean = false;

  [[nodiscard]] LossReduction reduction(const Call& call) const {
    const Tensor& x = call.input(0);
    if (has_batch_mean && call.attributes.text("reduction") == "batchmean")
      return {"mean", x.rank() == 0 ? 1 : x.shape[0]};
    return LossReduction(call, x.count());
  }
};

Op pointwise_loss(std::string name, const Pointwise& formula) {
  Op op{.name = std::move(name)};
  op.infer = [=](const Call& call) {
    const Tensor& x = call.input(0);
    require(is_float(x.dtype), "the inputs must be floats");
    require_same_dtype(x, call.input(kTarget));
    require_shape(call.input(kTarget), x.shape, "target");
    return OutputTypes{{x.dtype, formula.reduction(call).shape(x.shape)}};
  };
  op.forward = [=](const Call& call, Answer& answer) {
    Row losses(call.input(0).count());
    std::ranges::transform(
        call.input(0).reals, call.input(kTarget).reals, losses.begin(),
        [&](Ball x, Ball target) { return formula.loss(x, target, call.attributes); });
    answer.results[0].reals = formula.reduction(call).apply(std::move(losses));
  };
  op.backward = [=](const Call& call, const Upstream& upstream, Answer& answer) {
    const Row& x = call.input(0).reals;
    const LossReduction reduction = formula.reduction(call);
    for (size_t i = 0; i < x.size(); ++i) {
      const Gradients both = formula.gradients(x[i], call.input(kTarget).reals[i],
                                               reduction.cotangent(upstream, i), call.attributes);
      for (const size_t input : {0, 1}) answer.results[input].reals[i] = both[input];
    }
  };
  op.parts = [=](const Call& call, size_t) {
    return formula.reduction(call).parts(call.input(0).shape, call.input(0).shape);
  };
  return op;
}

bool is_exactly_whole(Ball x) { return x.is_exact() && is_whole(x.value); }

Ball squared_error(Ball x, Ball target, const Attributes&) {
  const Ball square = (x - target) * (x - target);
  // Small whole numbers lose nothing, which keeps a long sum of them exact.
  const bool exact = square.value * current_arithmetic.step.format->epsilon < 1 &&
                     is_exactly_whole(x) && is_exactly_whole(target);
  return exact ? square.value : square;
}

Gradients squared_error_gradients(Ball x, Ball target, Ball g, const Attributes&) {
  const Ball gradient = 2 * (x - target) * g;
  return {gradient, -gradient};
}

// The first formula gives the value. The other two are the usual ones, and cancel where the
// prediction is right.
Ball logistic_loss(Ball x, Ball target, const Attributes&) {
  const auto [tail, if_negative, if_positive] = SoftplusPair(x);
  const Ball usual = hull((1 - target) * x + if_positive, max(x, 0) - x * target + tail);
  return hull(target * if_positive + (1 - target) * if_negative, usual);
}

Gradients logistic_loss_gradients(Ball x, Ball target, Ball g, const Attributes&) {
  const Ball p = sigmoid(x);
  // PyTorch's formula keeps its digits where the sigmoid rounds to 1.
  return {hull(p - target, (1 - target) * p - target * sigmoid(-x)) * g, -x * g};
}

Ball huber(Ball x, Ball target, const Attributes& attributes) {
  const Ball delta = constant(attributes.real("delta"));
  const Ball distance = abs(x - target);
  return piece_by_sign(distance - delta, 0.5 * distance * distance,
                       delta * (distance - 0.5 * delta));
}

Gradients huber_gradients(Ball x, Ball target, Ball g, const Attributes& attributes) {
  const Ball delta = constant(attributes.real("delta"));
  // A kernel may apply the 1 / n of a mean to this factor and not to g.
  const Ball gradient = rounded(clip(x - target, -delta, delta) * g);
  return {gradient, -gradient};
}

Op huber_loss() {
  Op op = pointwise_loss("huber_loss", {huber, huber_gradients});
  op.infer = [infer = op.infer](const Call& call) {
    require(call.attributes.real("delta") > 0, "delta must be above 0");
    return infer(call);
  };
  return ranged(std::move(op), never_negative);
}

Ball divergence(Ball x, Ball target, const Attributes& attributes) {
  if (attributes.flag("log_target")) return weighted(target - x, real::exp(target));
  if (target.is_exactly(0)) return x.is_finite() ? Ball(0) : unconstrained(0);
  // Frameworks differ on a target that is no probability.
  if (target.value < 0) return unconstrained(kNaN);
  const Ball log = real::log(target);
  return hull(target * (log - x), target * log - target * x);
}

Gradients divergence_gradients(Ball x, Ball target, Ball g, const Attributes& attributes) {
  if (attributes.flag("log_target")) {
    const Ball p = real::exp(target);
    return {-p * g, hull(p * (target - x + 1) * g, g * (target - x) * p + g * p)};
  }
  const Ball log = real::log(target);
  return {-target * g, hull((log + 1 - x) * g, g * log - g * x + g * target / target)};
}

const Definitions definitions{
    ranged(pointwise_loss("mse_loss", {squared_error, squared_error_gradients}), never_negative),
    ranged(pointwise_loss("binary_cross_entropy_with_logits",
                          {logistic_loss, logistic_loss_gradients})),
    huber_loss(),
    ranged(pointwise_loss("kl_div", {divergence, divergence_gradients, true})),
};

}  // namespace
}  // namespace opconform::loss_ops
