// Products and quotients of complex numbers.
#include <complex>

#include "reference/complex_rules.hpp"
#include "reference/complex_tensor.hpp"
#include "reference/families/elementwise.hpp"

namespace opconform::complex_arithmetic_ops {
namespace {

struct ComplexBall {
  Ball real;
  Ball imaginary;

  [[nodiscard]] std::complex<double> value() const { return {real.value, imaginary.value}; }
  /// Of the disc that holds both balls.
  [[nodiscard]] double radius() const { return std::hypot(real.radius, imaginary.radius); }
  [[nodiscard]] bool is_finite() const { return real.is_finite() && imaginary.is_finite(); }
  [[nodiscard]] bool is_unbounded() const {
    return std::isinf(real.reach()) || std::isinf(imaginary.reach()) || std::isinf(radius());
  }
  [[nodiscard]] ComplexBall conjugate() const { return {real, -imaginary}; }
  ComplexBall operator-() const { return {-real, -imaginary}; }
};

ComplexBall element_of(const Tensor& tensor, int64_t i) {
  return {tensor.reals[2 * i], tensor.reals[2 * i + 1]};
}

ComplexBall anything(std::complex<double> value) {
  return {unconstrained(value.real()), unconstrained(value.imag())};
}

// C recovers an infinity where the plain formulas give NaN, and libraries differ on whether they
// do. So an infinite operand frees a product or a quotient.
ComplexBall operator*(ComplexBall x, ComplexBall y) {
  if (x.is_unbounded() || y.is_unbounded()) return anything(x.value() * y.value());
  const ComplexBall product{x.real * y.real - x.imaginary * y.imaginary,
                            x.real * y.imaginary + x.imaginary * y.real};
  // It does so too where NaN meets a partial product that overflows.
  const auto may_overflow = [](ComplexBall z) {
    return std::fmax(z.real.reach(), z.imaginary.reach()) >
           std::sqrt(current_arithmetic.step.overflow_at);
  };
  const bool has_nan = !x.is_finite() || !y.is_finite();
  return has_nan && (may_overflow(x) || may_overflow(y)) ? anything(product.value()) : product;
}

/// The plain formula, Smith's and a product with the reciprocal all keep their error small beside
/// the quotient's magnitude, but not beside each component. Smith's loses the most: two divisions,
/// of which one enters twice, and six other roundings.
ComplexBall operator/(ComplexBall x, ComplexBall y) {
  const StepLoss& step = current_arithmetic.step;
  const std::complex<double> quotient = x.value() / y.value();
  const double least = std::abs(y.value()) - y.radius();
  if (x.is_unbounded() || y.is_unbounded() || least <= 0) return anything(quotient);
  if (!x.is_finite() || !y.is_finite()) return {kNaN, kNaN};

  // The plain formula divides x * conj(y) by |y|^2, and no step of it may leave the range.
  const double dividend = std::abs(x.value()) + x.radius();
  const double divisor = std::abs(y.value()) + y.radius();
  const double largest =
      std::max({dividend, divisor * divisor, dividend * divisor, dividend / least});
  if (2 * largest > step.overflow_at ||
      least * least * step.relative < step.format->smallest_normal)
    return anything(quotient);

  const double share =
      6 * step.relative + 3 * current_arithmetic.division_ulps * step.format->epsilon;
  const double lost = dividend == 0 ? 0 : 3 * step.underflow * (1 + 1 / least + 1 / least / least);
  const double radius =
      (x.radius() + std::abs(quotient) * y.radius() + share * dividend) / least + lost;
  return {{quotient.real(), radius}, {quotient.imag(), radius}};
}

/// Several steps make each component, and any of them may overflow.
Precision in_steps() {
  Precision precision = current_arithmetic.precision;
  precision.whole_range = false;
  return precision;
}

using Formula = ComplexBall (*)(ComplexBall x, ComplexBall y);
/// The terms of the gradients of x and y.
using Gradients = std::array<ComplexBall, 2> (*)(ComplexBall g, ComplexBall x, ComplexBall y);

template <class Body>
void for_each_complex_pair(const Call& call, Body&& body) {
  const IndexMap from_x = operand_positions(call, 0);
  const IndexMap from_y = operand_positions(call, 1);
  for (int64_t i = 0; i < std::ssize(from_x); ++i)
    body(i, element_of(call.input(0), from_x[i]), element_of(call.input(1), from_y[i]));
}

void set_component(Result& z, int64_t position, Ball value) {
  z.reals[position] = value;
  // The sign of a zero depends on the formula.
  if (value.value == 0) z.also_accept(position, -value);
}

ComplexRule binary_rule(std::string name, Formula formula, Gradients terms_of) {
  const auto forward = [formula](const Op&, const Call& call, Answer& answer) {
    const ArithmeticScope scope(in_steps());
    for_each_complex_pair(call, [&](int64_t i, ComplexBall x, ComplexBall y) {
      const ComplexBall z = formula(x, y);
      set_component(answer.results[0], 2 * i, z.real);
      set_component(answer.results[0], 2 * i + 1, z.imaginary);
    });
  };
  const auto backward = [terms_of](const Op&, const Call& call, const Upstream& upstream,
                                   Answer& gradients) {
    std::array<std::vector<Ball>, 2> terms;
    for_each_complex_pair(call, [&](int64_t i, ComplexBall x, ComplexBall y) {
      const auto both = terms_of(element_of(upstream.cotangents[0], i), x, y);
      for (const size_t input : {0, 1})
        terms[input].insert(terms[input].end(), {both[input].real, both[input].imaginary});
    });
    for (const size_t input : {0, 1}) {
      scatter_add(terms[input],
                  component_positions(operand_positions(call, input), call.input(input).dtype),
                  gradients.results[input]);
    }
  };
  return {std::move(name), forward, backward};
}

std::array<ComplexBall, 2> product_gradients(ComplexBall g, ComplexBall x, ComplexBall y) {
  return {g * y.conjugate(), g * x.conjugate()};
}

std::array<ComplexBall, 2> quotient_gradients(ComplexBall g, ComplexBall x, ComplexBall y) {
  const ComplexBall by_x = g / y.conjugate();
  ComplexBall by_y = -g * (x / y / y).conjugate();
  for (const ComplexBall other : {-g * (x / (y * y)).conjugate(), -by_x * (x / y).conjugate()})
    by_y = {hull(by_y.real, other.real), hull(by_y.imaginary, other.imaginary)};
  return {by_x, by_y};
}

const ComplexRules rules{
    binary_rule("mul", operator*, product_gradients),
    binary_rule("div", operator/, quotient_gradients),
};

}  // namespace
}  // namespace opconform::complex_arithmetic_ops
