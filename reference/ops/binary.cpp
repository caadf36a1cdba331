#include <utility>

#include "reference/families/elementwise.hpp"
#include "reference/families/ties.hpp"
#include "reference/numbers/functions.hpp"
#include "reference/numbers/logistic.hpp"
#include "reference/numbers/piecewise.hpp"

namespace opconform::binary_ops {
namespace {

/// Where x and y tie, their gradients must still add up to the cotangent.
void require_tied_totals(const Call& call, const Tensor& cotangent, Answer& gradients) {
  const IndexMap from_x = operand_positions(call, 0);
  const IndexMap from_y = operand_positions(call, 1);
  // Broadcasting sums many outputs into one gradient, which leaves only the grand total to check.
  const bool broadcasts = call.input(0).shape != call.input(1).shape;
  bool any_tie = false;
  SharedGradient shared;
  for_each_pair<Ball>(call, [&](size_t i, Ball x, Ball y) {
    const bool tie = overlap(x, y);
    any_tie |= tie;
    if (!tie && !broadcasts) return;
    shared.add_member({0, from_x[i]});
    shared.add_member({1, from_y[i]});
    shared.add_cotangent(cotangent.reals[i]);
    if (!broadcasts) std::exchange(shared, {}).require_total(gradients);
  });
  if (any_tie) shared.require_total(gradients);
}

/// `pick` gives the larger or the smaller of two balls or integers.
template <class Pick>
Op extremum(std::string name, Pick pick) {
  const auto slopes = [pick](Ball x, Ball y, Ball) {
    if (overlap(x, y)) return Slopes{between(0, 1), between(0, 1)};
    return pick(x, y).value == x.value ? Slopes{1, 0} : Slopes{0, 1};
  };
  Op op = binary(std::move(name), {.value = pick, .slopes = slopes, .integer = pick});
  op.backward = [shares = op.backward](const Call& call, const Upstream& upstream,
                                       Answer& gradients) {
    shares(call, upstream, gradients);
    require_tied_totals(call, upstream.cotangents[0], gradients);
  };
  return op;
}

/// A negative exponent gives the whole part of the true power.
Integer integer_power(Integer base, Integer exponent) {
  if (exponent.value < 0 && abs(base).value != 1) return 0;
  Integer power = 1;
  for (auto bits = static_cast<uint64_t>(exponent.value); bits != 0; bits >>= 1) {
    if ((bits & 1) != 0) power = power * base;
    base = base * base;
  }
  return power;
}

Slopes pow_slopes(Ball x, Ball y, Ball z) {
  // A negative base needs a whole exponent to stay whole.
  const bool is_small_whole = y.is_exact() && y.value == std::trunc(y.value) &&
                              y.reach() * current_arithmetic.step.format->epsilon < 1;
  const Ball lower_power = real::pow(x, is_small_whole ? Ball(y.value - 1) : y - 1);
  const Ball by_base = y.is_exactly(0)   ? 0
                       : x.is_exactly(0) ? y * lower_power
                                         : y * hull(lower_power, z / x);
  return {by_base, x.is_exactly(0) && y.low() > 0 ? 0 : z * real::log(x)};
}

// In these two, the cotangent may be multiplied into the numerator, which then rounds or
// underflows.
Slopes hypot_slopes(Ball x, Ball y, Ball z) { return {rounded(x) / z, rounded(y) / z}; }

Slopes atan2_slopes(Ball x, Ball y, Ball) {
  const Ball inverse_square = 1 / (x * x + y * y);
  return {rounded(y) * inverse_square, -rounded(x) * inverse_square};
}

/// No conversion has to keep the sign of a NaN.
bool has_either_sign(Ball x) { return std::isnan(x.value) || (!x.is_exact() && x.reaches_zero()); }

void copysign(Ball x, Ball y, int64_t position, Result& z) {
  z.reals[position] = std::signbit(y.value) ? -abs(x) : abs(x);
  if (has_either_sign(y)) z.also_accept(position, -z.reals[position]);
}

Slopes copysign_slopes(Ball x, Ball y, Ball) {
  return {has_either_sign(y) ? between(-1, 1) : abs_slope(std::signbit(y.value) ? -x : x), 0};
}

Ball logaddexp(Ball x, Ball y) {
  if (std::isinf(x.value) || std::isinf(y.value)) return max(x, y);
  return max(x, y) + real::log1p(real::exp(-abs(x - y)));
}

Slopes logaddexp_slopes(Ball x, Ball y, Ball z) {
  return {hull(sigmoid(x - y), real::exp(x - z)), hull(sigmoid(y - x), real::exp(y - z))};
}

const Definitions definitions{
    taking_uint64(binary("add", {.value = std::plus<Ball>(),
                                 .slopes = constant_slopes<1, 1>,
                                 .integer = std::plus<Integer>(),
                                 .single_step = true,
                                 .signed_zeros = true})),
    taking_uint64(binary("sub", {.value = std::minus<Ball>(),
                                 .slopes = constant_slopes<1, -1>,
                                 .integer = [](Integer x, Integer y) { return x + y * -1; },
                                 .single_step = true,
                                 .signed_zeros = true})),
    taking_uint64(binary("mul", {.value = std::multiplies<Ball>(),
                                 .slopes =
                                     [](Ball x, Ball y, Ball) {
                                       return Slopes{y, x};
                                     },
                                 .integer = std::multiplies<Integer>(),
                                 .single_step = true,
                                 .signed_zeros = true})),
    extremum("maximum", [](auto x, auto y) { return max(x, y); }),
    extremum("minimum", [](auto x, auto y) { return min(x, y); }),
    binary(
        "pow",
        {.value = real::pow, .slopes = pow_slopes, .integer = integer_power, .signed_zeros = true}),
    binary("atan2",
           {.value = std::cref(real::atan2), .slopes = atan2_slopes, .signed_zeros = true}),
    binary("hypot",
           {.value = std::cref(real::hypot), .slopes = hypot_slopes, .signed_zeros = true}),
    binary("copysign", {.values = copysign, .slopes = copysign_slopes, .signed_zeros = true}),
    binary("logaddexp", {.value = logaddexp, .slopes = logaddexp_slopes}),
};

}  // namespace
}  // namespace opconform::binary_ops
