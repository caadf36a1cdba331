#include <utility>

#include "reference/families/elementwise.hpp"
#include "reference/families/ties.hpp"

namespace opconform {
namespace {

using Slopes = std::array<Ball, 2>;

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
void floor_divide_reals(Ball x, Ball y, int64_t position, Result& z) {
  const double quotient = x.value / y.value;
  z.reals[position] = floor_quotient(x.value, y.value);
  if (!std::isfinite(quotient) || std::isinf(y.value)) {
    // Python's answers, which the array API standard allows beside IEEE's.
    if (std::isinf(x.value) && y.value != 0) z.also_accept(position, Ball(kNaN));
    if (x.value != 0 && quotient == 0 && std::signbit(quotient)) z.also_accept(position, Ball(-1));
    return;
  }
  int exponent = 0;
  const bool exact_scale =
      std::abs(std::frexp(y.value, &exponent)) == 0.5 && std::abs(quotient) >= 1;
  if (exact_scale || x.value == 0) return;
  const double slack = 8 * current_arithmetic.step.relative * (std::abs(quotient) + 1);
  // Rounding cannot change a quotient's sign.
  const double low =
      std::floor(quotient >= 0 && !std::signbit(quotient) ? std::max(quotient - slack, 0.0)
                                                          : quotient - slack);
  const double high = std::floor(quotient + slack);
  if (high - low > 1) {
    z.reals[position].radius = slack + 1;
  } else if (high != low) {
    z.also_accept(position, Ball(z.reals[position].value == low ? high : low));
  }
}

Op floor_divide() {
  Op op = binary("floor_divide",
                 {.slopes =
                      [](Ball, Ball, Ball) {
                        return Slopes{0, 0};
                      },
                  .integer = [](Integer x, Integer y) { return floor_quotient(x, y); }});
  op.forward = [on_integers = op.forward](const Call& call, Answer& answer) {
    if (!is_float(call.input(0).dtype)) return on_integers(call, answer);
    for_each_pair<Ball>(
        call, [&](size_t i, Ball x, Ball y) { floor_divide_reals(x, y, i, answer.results[0]); });
  };
  return op;
}

/// Where x and y tie, their gradients must still add up to the cotangent.
void require_tied_totals(const Call& call, const Tensor& cotangent, Answer& gradients) {
  const IndexMap from_x = operand_positions(call, 0);
  const IndexMap from_y = operand_positions(call, 1);
  // Broadcasting sums many outputs into one gradient, which leaves only the grand total to check.
  const bool broadcasts = call.input(0).shape != call.input(1).shape;
  bool any_tie = false;
  SharedGradient shared;
  for_each_pair<Ball>(call, [&](size_t i, Ball x, Ball y) {
    const bool tie = x.value == y.value;
    any_tie |= tie;
    if (!tie && !broadcasts) return;
    shared.add_member({0, from_x[i]});
    shared.add_member({1, from_y[i]});
    shared.add_cotangent(cotangent.reals[i]);
    if (!broadcasts) std::exchange(shared, {}).require_total(gradients);
  });
  if (any_tie) shared.require_total(gradients);
}

Op maximum() {
  const auto larger = [](auto x, auto y) { return max(x, y); };
  const auto slopes = [](Ball x, Ball y, Ball) {
    if (x.value == y.value) return Slopes{between(0, 1), between(0, 1)};
    return x.value > y.value ? Slopes{1, 0} : Slopes{0, 1};
  };
  Op op = binary("maximum", {.value = larger, .slopes = slopes, .integer = larger});
  op.backward = [shares = op.backward](const Call& call, const Upstream& upstream,
                                       Answer& gradients) {
    shares(call, upstream, gradients);
    require_tied_totals(call, upstream.cotangents[0], gradients);
  };
  return op;
}

const Definitions definitions{
    binary("add", {.value = std::plus<Ball>(),
                   .slopes =
                       [](Ball, Ball, Ball) {
                         return Slopes{1, 1};
                       },
                   .integer = std::plus<Integer>(),
                   .single_step = true,
                   .signed_zeros = true}),
    binary("mul", {.value = std::multiplies<Ball>(),
                   .slopes =
                       [](Ball x, Ball y, Ball) {
                         return Slopes{y, x};
                       },
                   .integer = std::multiplies<Integer>(),
                   .single_step = true,
                   .signed_zeros = true}),
    binary("div", {.value = std::divides<Ball>(),
                   .slopes =
                       [](Ball x, Ball y, Ball z) {
                         return Slopes{1 / y, -hull(x / (y * y), z / y)};
                       },
                   .signed_zeros = true}),
    floor_divide(),
    maximum(),
};

}  // namespace
}  // namespace opconform
