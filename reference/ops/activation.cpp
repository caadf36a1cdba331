#include <numbers>

#include "reference/families/elementwise.hpp"
#include "reference/numbers/declared_accuracy.hpp"
#include "reference/numbers/functions.hpp"
#include "reference/numbers/logistic.hpp"
#include "reference/numbers/piecewise.hpp"
#include "reference/numbers/range.hpp"

namespace opconform::activation_ops {
namespace {

constexpr double kSeluAlpha = 1.6732632423543772848;
constexpr double kSeluScale = 1.0507009873554804934;

Ball leak(Ball x, Ball slope) {
  // A kernel may multiply the slope by min(x, 0).
  if (!slope.is_finite() && x.high() >= 0) return unconstrained(x.value);
  return piece_by_sign(x, weighted(x, slope), x);
}

UnaryFormula leaky_relu(const Attributes& attributes) {
  const Ball slope = constant(attributes.real("slope"));
  return {.value = [=](Ball x) { return leak(x, slope); },
          .slope = [=](Ball x, Ball) { return slope_by_sign(x, slope, 1); }};
}

Op prelu() {
  const auto slopes = [](Ball x, Ball weight, Ball) {
    return Slopes{slope_by_sign(x, weight, 1), min(x, 0)};
  };
  return per_channel(binary("prelu", {.value = leak, .slopes = slopes}),
                     [](const Call& call) -> std::optional<size_t> {
                       const Tensor& x = call.input(0);
                       const Tensor& weight = call.input(1);
                       if (weight.rank() <= 1 && weight.count() == 1) return std::nullopt;
                       require_shape(weight, {x.rank() < 2 ? 1 : x.shape[1]}, "weight");
                       return 1;
                     });
}

UnaryFormula scaled_elu(Ball alpha, Ball scale) {
  const Ball depth = scale * alpha;
  return {.value =
              [=](Ball x) {
                if (x.low() > 0) return scale * x;
                return piece_by_sign(x, depth * real::expm1(x), scale * x);
              },
          .slope =
              [=](Ball x, Ball y) {
                if (x.low() > 0) return scale;
                return slope_by_sign(x, hull(depth * real::exp(x), y + depth), scale);
              }};
}

UnaryFormula elu(const Attributes& attributes) {
  return scaled_elu(constant(attributes.real("alpha")), 1);
}

UnaryFormula selu(const Attributes&) {
  return scaled_elu(constant(kSeluAlpha), constant(kSeluScale));
}

// In both forms the usual formula cancels below zero, so another one gives the value.
UnaryFormula exact_gelu() {
  const auto cdf = [](Ball x) {
    const Ball z = x * constant(1 / std::numbers::sqrt2);
    return hull(0.5 * real::erfc(-z), 0.5 * (1 + real::erf(z)));
  };
  const auto pdf = [](Ball x) {
    return constant(std::numbers::inv_sqrtpi / std::numbers::sqrt2) * real::exp(-0.5 * x * x);
  };
  return {.value = [=](Ball x) { return x * cdf(x); },
          .slope = [=](Ball x, Ball) { return cdf(x) + x * pdf(x); }};
}

UnaryFormula tanh_gelu() {
  const Ball scale = constant(std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
  const Ball cubic = constant(0.044715);
  const auto inner = [=](Ball x) { return scale * (x + cubic * x * x * x); };
  return {.value =
              [=](Ball x) {
                const Ball z = inner(x);
                return x * hull(sigmoid(2 * z), 0.5 * (1 + real::tanh(z)));
              },
          .slope =
              [=](Ball x, Ball) {
                const Ball t = real::tanh(inner(x));
                return 0.5 * (1 + t) + 0.5 * x * (1 - t * t) * scale * (1 + 3 * cubic * x * x);
              }};
}

UnaryFormula gelu(const Attributes& attributes) {
  const std::string& approximate = attributes.text("approximate");
  require(approximate == "none" || approximate == "tanh",
          R"(approximate must be "none" or "tanh")");
  return approximate == "tanh" ? tanh_gelu() : exact_gelu();
}

// At an infinity the formula gives NaN, and its limit is as good an answer.
Ball softsign(Ball x) {
  return std::isinf(x.value) ? unconstrained(std::copysign(1.0, x.value)) : x / (1 + abs(x));
}

Ball softsign_slope(Ball x, Ball y) {
  const Ball divisor = 1 + abs(x);
  const Ball by_quotient_rule = 1 / divisor - abs(x) / (divisor * divisor);
  return hull(hull(1 / (divisor * divisor), by_quotient_rule), (1 - abs(y)) * (1 - abs(y)));
}

/// A kernel may also find the slope from the stored output, as exp(x - y) or 1 - exp(-y).
Ball softplus_slope(Ball x, Ball y) {
  Ball exponent = x - y;
  if (x.is_exact() && exponent.is_finite()) {
    // Rounding a large y gives x itself, and x - y is x for a tiny y, so neither loses a whole ULP.
    // From where exp overflows, y has no formula that loses more.
    const double last_inexact = std::log(current_arithmetic.step.format->largest) - 1;
    const double of_y = x.value > 0 ? softplus(std::min(x.value, last_inexact)).radius : y.radius;
    exponent.radius = std::min(exponent.radius, 2 * softplus(-abs(x)).reach() + of_y);
  }
  return hull(hull(sigmoid(x), real::exp(exponent)), -real::expm1(-y));
}

Ball mish_slope(Ball x, Ball) {
  const Ball gate = real::tanh(softplus(x));
  return gate + x * sigmoid(x) * (1 - gate * gate);
}

Ball ramp(Ball x) { return x / 6 + 0.5; }

Ball hardsigmoid(Ball x) { return hull(clip(x + 3, 0, 6) / 6, clip(ramp(x), 0, 1)); }

// A kernel may tell the pieces apart by the ramp, or by the stored output.
Ball hardsigmoid_slope(Ball x, Ball y) {
  return clip_slope({ramp(x).value, std::max(ramp(x).radius, y.radius)}, 0, 1) / 6;
}

Ball hardswish_slope(Ball x, Ball) { return hardsigmoid(x) + x * clip_slope(ramp(x), 0, 1) / 6; }

// The usual formulas cancel near one half. Another one gives the value there.
Ball logit(Ball x) {
  const Ball difference = real::log(x) - real::log1p(-x);
  if (!difference.is_finite()) return difference;
  const Ball value = x.value < 0.25 ? difference : 2 * real::atanh(2 * x.value - 1);
  Ball odds = x / (1 - x);
  // However small they are, the odds are no less than x.
  if (is_relaxed() && odds.reaches_zero()) odds = between(x, odds.high());
  return hull(hull(value, difference), real::log(odds));
}

/// Lets a device declare the accuracy of an activation that no other formula uses.
Op declarable(Activation activation, Op op) {
  op.forward = [activation, forward = op.forward](const Call& call, Answer& answer) {
    forward(call, answer);
    if (!current_arithmetic.precision.relaxations.has(Relaxation::declared_accuracy)) return;
    std::vector<Ball>& y = answer.results[0].reals;
    for (size_t i = 0; i < y.size(); ++i)
      y[i] = as_declared(activation, call.input(0).reals[i], y[i]);
  };
  return op;
}

const Definitions definitions{
    unary("relu", {.value = [](Ball x) { return max(x, 0); },
                   .slope = [](Ball x, Ball) { return slope_by_sign(x, 0, 1); },
                   .integer = [](Integer x) { return max(x, 0); }}),
    unary_with_attributes("leaky_relu", leaky_relu),
    prelu(),
    declarable(Activation::elu, unary_with_attributes("elu", elu)),
    declarable(Activation::selu, unary_with_attributes("selu", selu)),
    declarable(Activation::gelu, unary_with_attributes("gelu", gelu)),
    unary("sigmoid", {.value = sigmoid, .slope = [](Ball, Ball y) { return y * (1 - y); }}),
    declarable(
        Activation::log_sigmoid,
        unary("log_sigmoid", {.value = [](Ball x) { return -softplus(-x); },
                              .slope = [](Ball x, Ball y) { return softplus_slope(-x, -y); }})),
    unary("silu", {.value = silu,
                   .slope =
                       [](Ball x, Ball y) {
                         const Ball gate = sigmoid(x);
                         return hull(silu_slope(x, gate), y + gate * (1 - y));
                       }}),
    unary("softplus", {.value = softplus, .slope = softplus_slope}),
    unary("softsign", {.value = softsign, .slope = softsign_slope}),
    declarable(Activation::mish,
               unary("mish", {.value = [](Ball x) { return x * real::tanh(softplus(x)); },
                              .slope = mish_slope})),
    unary("hardsigmoid", {.value = hardsigmoid, .slope = hardsigmoid_slope}),
    unary("hardswish",
          {.value = [](Ball x) { return weighted(x, hardsigmoid(x)); }, .slope = hardswish_slope}),
    unary("logit", {.value = logit, .slope = [](Ball x, Ball) { return 1 / (x * (1 - x)); }}),
};

}  // namespace
}  // namespace opconform::activation_ops
