#include <numbers>

#include "reference/families/elementwise.hpp"
#include "reference/numbers/functions.hpp"

namespace opconform {
namespace {

/// The slope of a function that is made of two pieces that meet at zero.
Ball slope_by_sign(Ball x, Ball below, Ball above) {
  return x.reaches_zero() ? between(below, above) : x.value < 0 ? below : above;
}

Ball sigmoid(Ball x) {
  const Ball small = real::exp(-abs(x));
  Ball y = (x.value < 0 ? small : 1) / (1 + small);
  // In 1 / (1 + exp(-x)), exp overflows where the result is still a subnormal.
  if (y.is_finite()) y.radius += current_arithmetic.step.format->smallest_normal;
  return y;
}

Ball softplus(Ball x) {
  const Ball y = max(x, 0) + real::log1p(real::exp(-abs(x)));
  // The defining formula is stable too, until exp overflows.
  const Ball direct = real::log1p(real::exp(x));
  return direct.is_finite() ? hull(y, direct) : y;
}

UnaryFormula elu(const Attributes& attributes) {
  const Ball alpha = constant(attributes.real("alpha"));
  return {
      .value = [=](Ball x) { return x.low() > 0 ? x : alpha * real::expm1(x); },
      .slope = [=](Ball x,
                   Ball y) { return slope_by_sign(x, hull(alpha * real::exp(x), y + alpha), 1); }};
}

// In both forms the usual formula cancels below zero. It gives the bound, and another the value.
UnaryFormula exact_gelu() {
  const auto cdf = [](Ball x) {
    const Ball z = x * constant(1 / std::numbers::sqrt2);
    return hull(0.5 * std::erfc(-z.value), 0.5 * (1 + real::erf(z)));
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
                return x * hull(1 / (1 + std::exp(-2 * z.value)), 0.5 * (1 + real::tanh(z)));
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

const Definitions definitions{
    unary("relu", {.value = [](Ball x) { return max(x, 0); },
                   .slope = [](Ball x, Ball) { return slope_by_sign(x, 0, 1); },
                   .integer = [](Integer x) { return max(x, 0); }}),
    unary("sigmoid", {.value = sigmoid, .slope = [](Ball, Ball y) { return y * (1 - y); }}),
    unary("softplus", {.value = softplus, .slope = [](Ball x, Ball) { return sigmoid(x); }}),
    unary_with_attributes("elu", elu),
    unary_with_attributes("gelu", gelu),
};

}  // namespace
}  // namespace opconform
