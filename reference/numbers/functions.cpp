#include "reference/numbers/functions.hpp"

#include <numbers>

#include "reference/numbers/declared_accuracy.hpp"
#include "reference/numbers/special_functions.hpp"
#include "reference/numbers/vector_functions.hpp"
#include "reference/numbers/vectorised.hpp"

namespace opconform {
namespace {

/// Visits the points of a ball at which a function can be farthest from its value at the centre.
template <class Visit>
void for_each_landmark(Ball x, Visit&& visit) {
  if (x.is_exact()) return visit(x.value);
  visit(x.low());
  visit(x.high());
  if (!x.reaches_zero()) return;
  visit(0.0);
  visit(-0.0);
}

void extend_to(Ball& y, double point) {
  if (point == y.value || (std::isnan(point) && std::isnan(y.value))) return;
  const double distance = std::abs(point - y.value);
  y.radius = std::isnan(distance) ? kInfinity : std::max(y.radius, distance);
}

/// What the device's own version of a function may lose, in the current arithmetic.
class Approximation {
 public:
  /// `own_ulps` is the error of the reference's function, if that is more than the C library's.
  explicit Approximation(size_t slot, double own_ulps = 0)
      : format_(*current_arithmetic.step.format),
        ulps_(ulp_figure(current_arithmetic.precision, slot) + current_arithmetic.reference_ulps +
              own_ulps),
        floor_(std::max({current_arithmetic.step.underflow, current_arithmetic.function_floor,
                         absolute_figure(current_arithmetic.precision, slot)})),
        overflow_at_(current_arithmetic.step.overflow_at) {}

  /// Adds that error to `y`, the ball of the true function's values.
  [[nodiscard, gnu::always_inline]] Ball of(Ball y, bool finite_arguments,
                                            double cancelling_terms = 0) const {
    if (y.is_unconstrained()) return y;
    if (std::isinf(y.value) && finite_arguments) return overflowed(y.value);
    return std::isfinite(y.value) ? of_finite(y, cancelling_terms) : y.value;
  }

  /// The same for the image of one exact argument, with no branch.
  [[nodiscard]] Ball of_exact(double y, double x) const {
    const double if_overflowed = overflow_at_ == kInfinity ? 0 : kInfinity;
    const double if_infinite = std::abs(x) < kInfinity ? if_overflowed : 0;
    const double if_not_finite = std::isnan(y) ? 0 : if_infinite;
    const double if_finite = of_finite(y, 0).radius;
    return {y, std::abs(y) < kInfinity ? if_finite : if_not_finite};
  }

 private:
  [[nodiscard]] Ball of_finite(Ball y, double cancelling_terms) const {
    y.radius += std::max(ulps_ * format_.ulp(std::max(y.reach(), cancelling_terms)), floor_);
    return {y.value, y.reach() <= overflow_at_ ? y.radius : kInfinity};
  }

  FloatFormat format_;
  double ulps_;
  double floor_;
  double overflow_at_;
};

/// Between the centre and an end, a function whose second derivative is at most 1 stays this close
/// to its chord.
double bulge(Ball x) { return std::min(x.radius * x.radius / 8, 2.0); }

double bulge_at_the_peak_of_i1e(Ball x) {
  return abs(x).low() <= 1.55 && x.reach() >= 1.54 ? bulge(x) : 0;
}

double poles_of_tan(Ball x) {
  const bool holds_one =
      x.radius >= std::numbers::pi / 2 || std::cos(x.low()) * std::cos(x.high()) <= 0;
  return holds_one ? kInfinity : 0;
}

double poles_of_gamma(Ball x) {
  return std::ceil(x.low()) <= std::min(x.high(), 0.0) ? kInfinity : 0;
}

/// Above zero a recurrence cancels terms of order one; below, reflection cancels f(1 - x).
template <double (*f)(double)>
double terms_of_gamma(double x) {
  return x < 0 ? std::max(1.0, f(1 - x)) : 1;
}

/// At least exp(t) - 1 and -log(1 - t), and within 2^-24 of them.
double compounded(double t) { return t < 0x1p-12 ? t + t * t * (1 + t) / 2 : kNaN; }

double spread_of_exp(Ball x, double y) { return x.reach() < 700 ? y * compounded(x.radius) : kNaN; }

template <int kShift>
double spread_of_log(Ball x, double y) {
  return std::isfinite(y) ? compounded(x.radius / (x.value + kShift)) : kNaN;
}

const BinaryFunction power("pow", std::pow);

}  // namespace

Ball Function::operator()(Ball x) const {
  Ball y(evaluate_(x.value));
  if (x.is_exact() && irregularities_.cancelling_terms == nullptr) [[likely]]
    return Approximation(slot_).of(y, std::isfinite(x.value));
  if (x.is_unconstrained()) return unconstrained(y.value);
  if (const double spread = spread_ != nullptr ? spread_(x, y.value) : kNaN; !std::isnan(spread))
    return Approximation(slot_).of({y.value, spread}, true);
  const auto [overshoot, cancelling_terms] = irregularities_;
  if (!x.is_exact()) {
    for_each_landmark(x, [&](double point) { extend_to(y, evaluate_(point)); });
    if (overshoot != nullptr) y.radius += overshoot(x);
  }
  return Approximation(slot_).of(y, std::isfinite(x.value),
                                 cancelling_terms != nullptr ? cancelling_terms(x.value) : 0);
}

void Function::operator()(std::span<const Ball> x, std::span<Ball> y) const {
  // Short enough to stay in the first cache between the two loops.
  constexpr size_t kStrip = 256;
  constexpr double kUlpsOfFloatPerDouble = 0x1p-29;
  const bool is_narrow = compute_type(current_arithmetic.precision.storage) == DType::float32;
  const VectorFunction by_vectors =
      is_narrow ? vector_function(UlpFigures::functions()[slot_]) : nullptr;
  const Approximation approximation(
      slot_, by_vectors != nullptr ? kVectorFunctionUlps * kUlpsOfFloatPerDouble : 0);
  for (size_t first = 0; first < x.size(); first += kStrip) {
    const std::span<const Ball> strip = x.subspan(first, std::min(kStrip, x.size() - first));
    const size_t padded =
        (strip.size() + kVectorFunctionStep - 1) / kVectorFunctionStep * kVectorFunctionStep;
    std::array<double, kStrip> values;
    std::fill(&values[strip.size() - 1], values.data() + padded, 0);
    const uint64_t radii = vectorised([strip, &values] {
      uint64_t any = 0;
      for (size_t i = 0; i < strip.size(); ++i) {
        values[i] = strip[i].value;
        any |= std::bit_cast<uint64_t>(strip[i].radius);
      }
      return any;
    });
    if (radii != 0 || irregularities_.cancelling_terms != nullptr) {
      std::ranges::transform(strip, &y[first], [this](Ball one) { return (*this)(one); });
      continue;
    }
    if (by_vectors != nullptr) {
      by_vectors(std::span(values).first(padded));
    } else {
      std::ranges::transform(std::span(values).first(strip.size()), values.begin(), evaluate_);
    }
    vectorised([strip, &values, approximation, results = &y[first]] {
      for (size_t i = 0; i < strip.size(); ++i)
        results[i] = approximation.of_exact(values[i], strip[i].value);
    });
  }
}

Ball BinaryFunction::operator()(Ball x, Ball y) const {
  Ball z(evaluate_(x.value, y.value));
  if (x.is_unconstrained() || y.is_unconstrained()) return unconstrained(z.value);
  if (!x.is_exact() || !y.is_exact()) {
    for_each_landmark(x, [&](double first) {
      for_each_landmark(y, [&](double second) { extend_to(z, evaluate_(first, second)); });
    });
  }
  return Approximation(slot_).of(z, std::isfinite(x.value) && std::isfinite(y.value));
}

namespace real {
const Function sqrt("sqrt", std::sqrt);
const Function rsqrt("rsqrt", [](double x) { return 1 / std::sqrt(x); });
const Function cbrt("cbrt", special::cbrt);
const Function exp("exp", std::exp, spread_of_exp);
const Function exp2("exp2", std::exp2);
const Function expm1("expm1", std::expm1);
const Function log("log", std::log, spread_of_log<0>);
const Function log2("log2", std::log2);
const Function log10("log10", std::log10);
const Function log1p("log1p", std::log1p, spread_of_log<1>);
const Function sin("sin", std::sin, {bulge});
const Function cos("cos", std::cos, {bulge});
const Function tan("tan", std::tan, {poles_of_tan});
const Function asin("asin", std::asin);
const Function acos("acos", std::acos);
const Function atan("atan", std::atan);
const Function sinh("sinh", std::sinh);
const Function cosh("cosh", std::cosh);
const Function tanh("tanh", std::tanh);
const Function asinh("asinh", std::asinh);
const Function acosh("acosh", special::acosh);
const Function atanh("atanh", std::atanh);
const Function erf("erf", std::erf);
const Function erfc("erfc", special::erfc);
const Function erfinv("erfinv", special::erfinv);
const Function lgamma("lgamma", special::lgamma, {poles_of_gamma, terms_of_gamma<special::lgamma>});
const Function digamma("digamma", special::digamma,
                       {poles_of_gamma, terms_of_gamma<special::digamma>});
const Function trigamma("trigamma", special::trigamma, {poles_of_gamma});
const Function i0("i0", special::i0);
const Function i0e("i0e", special::i0e);
const Function i1("i1", special::i1);
const Function i1e("i1e", special::i1e, {bulge_at_the_peak_of_i1e});
const BinaryFunction atan2("atan2", std::atan2);
const BinaryFunction hypot("hypot", std::hypot);

Ball pow(Ball x, Ball y) {
  // A negative base has a power only at whole exponents.
  const bool may_be_whole = !y.is_exact() && std::ceil(y.low()) <= y.high();
  const Ball z = power(x, y);
  return x.low() < 0 && may_be_whole ? unconstrained(z.value) : z;
}
}  // namespace real

}  // namespace opconform
