#include "reference/families/elementwise.hpp"
#include "reference/numbers/piecewise.hpp"

namespace opconform::division_ops {
namespace {

Integer floor_quotient(Integer x, Integer y) {
  require(y.value != 0, "integer division by zero");
  if (y.value == -1) return x * y;
  const bool rounded_up = x.value % y.value != 0 && (x.value < 0) != (y.value < 0);
  return x.value / y.value - (rounded_up ? 1 : 0);
}

/// The floor of the true quotient, although x / y may have rounded up to a whole number.
double floor_quotient(double x, double y) {
  const double whole = std::floor(x / y);
  if (!std::isfinite(whole) || std::isinf(y)) return whole;
  const double remainder = std::fma(-whole, y, x);
  return remainder != 0 && (remainder < 0) != (y < 0) ? whole - 1 : whole;
}

/// Accepts the floor of every quotient that rounding can give.
void floor_divide(Ball x, Ball y, int64_t position, Result& z) {
  const Ball ratio = quotient(x, y);
  const double whole = floor_quotient(x.value, y.value);
  z.reals[position] = ratio.is_unconstrained() ? unconstrained(whole) : whole;
  if (!ratio.is_finite() || std::isinf(y.value)) {
    // Python's answers, which the array API standard allows beside IEEE's.
    if (std::isinf(x.value) && y.value != 0) z.also_accept(position, Ball(kNaN));
    const bool signs_can_differ = y.value > 0 ? x.low() < 0 : x.high() > 0;
    if (ratio.value == 0 && signs_can_differ) z.also_accept(position, Ball(-1));
    return;
  }
  // A quotient this small may be lost.
  const bool may_vanish = abs(ratio).low() < 8 * current_arithmetic.step.relative;
  const double low = std::min(std::floor(ratio.low()), whole);
  const double high = std::max(std::floor(ratio.high()), may_vanish ? 0 : whole);
  if (high - low > 1) {
    z.reals[position].radius = ratio.radius + 1;
  } else if (high != low) {
    z.also_accept(position, Ball(whole == low ? high : low));
  }
}

Integer truncated_remainder(Integer x, Integer y) {
  require(y.value != 0, "integer division by zero");
  return y.value == -1 ? 0 : x.value % y.value;
}

Integer floored_remainder(Integer x, Integer y) { return x + floor_quotient(x, y) * y * -1; }

/// `rest` is what is left of x's value after a whole multiple of y's. Adds what their radii do.
Ball remainder_of_balls(Ball x, Ball y, double rest) {
  if (x.is_exact() && y.is_exact()) return rest;
  if (!x.is_finite() || !y.is_finite() || y.reaches_zero()) return unconstrained(rest);
  const double multiple = std::abs((x.value - rest) / y.value);
  const Ball result(rest, x.radius + multiple * y.radius);
  const bool may_wrap = result.reaches_zero() || result.reach() >= abs(y).low();
  return may_wrap ? Ball(rest, std::abs(rest) + y.reach()) : rounded(result);
}

Ball truncated_remainder(Ball x, Ball y) {
  return remainder_of_balls(x, y, std::fmod(x.value, y.value));
}

// Adding y is the only step that rounds.
Ball floored_remainder(Ball x, Ball y) {
  const double rest = std::fmod(x.value, y.value);
  return remainder_of_balls(x, y, rest != 0 && (rest < 0) != (y.value < 0) ? rest + y.value : rest);
}

template <double (*to_whole)(double)>
Slopes remainder_slopes(Ball x, Ball y, Ball) {
  return {1, -rounded(staircase(to_whole, quotient(x, y)))};
}

const Definitions definitions{
    binary("div", {.value = std::divides<Ball>(),
                   .slopes =
                       [](Ball x, Ball y, Ball z) {
                         return Slopes{1 / y, -hull(x / (y * y), z / y)};
                       },
                   .signed_zeros = true}),
    binary("floor_divide", {.values = floor_divide,
                            .slopes = constant_slopes<0, 0>,
                            .integer = [](Integer x, Integer y) { return floor_quotient(x, y); }}),
    binary("remainder", {.value = [](Ball x, Ball y) { return floored_remainder(x, y); },
                         .slopes = remainder_slopes<std::floor>,
                         .integer = [](Integer x, Integer y) { return floored_remainder(x, y); }}),
    binary("fmod", {.value = [](Ball x, Ball y) { return truncated_remainder(x, y); },
                    .slopes = remainder_slopes<std::trunc>,
                    .integer = [](Integer x, Integer y) { return truncated_remainder(x, y); },
                    .signed_zeros = true}),
};

}  // namespace
}  // namespace opconform::division_ops
