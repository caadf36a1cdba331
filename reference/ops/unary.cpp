#include <numbers>

#include "reference/families/elementwise.hpp"
#include "reference/families/ranged.hpp"
#include "reference/numbers/functions.hpp"
#include "reference/numbers/piecewise.hpp"

namespace opconform::unary_ops {
namespace {

using std::numbers::inv_sqrtpi;
using std::numbers::ln10;
using std::numbers::ln2;

/// An op that is one call of a C function, which fixes the sign of a zero.
Op function(std::string name, const Function& f, std::function<Ball(Ball x, Ball y)> slope) {
  return unary(std::move(name),
               {.values = std::cref(f), .slope = std::move(slope), .signed_zeros = true});
}

Ball flat(Ball, Ball) { return 0; }

Op rounding(std::string name, double (*to_whole)(double)) {
  return unary(std::move(name), {.value = [to_whole](Ball x) { return staircase(to_whole, x); },
                                 .slope = flat,
                                 .integer = [](Integer x) { return x; },
                                 .signed_zeros = true});
}

double sign(double x) { return x > 0 ? 1 : x < 0 ? -1 : x; }

Ball one_minus_square(Ball x) {
  const Ball y = hull((1 - x) * (1 + x), 1 - x * x);
  if (!is_relaxed() || !x.is_exact()) return y;
  // However it rounds, the square is no closer to 1 than |x| is.
  const Ball gap = 1 - abs(x);
  return confined(y, gap.value > 0 ? Range{.low = gap.low()} : Range{.high = gap.high()});
}

Ball inverse_root(Ball x) { return hull(1 / real::sqrt(x), real::rsqrt(x)); }

Ball tan_slope(Ball x, Ball y) {
  const Ball cosine = real::cos(x);
  return hull(1 + y * y, 1 / (cosine * cosine));
}

Ball erf_slope(Ball x, Ball) { return constant(2 * inv_sqrtpi) * real::exp(-(x * x)); }

// Below zero the usual formula takes the sine of pi * x, which rounds twice.
Ball digamma_slope(Ball x, Ball) { return real::trigamma(x.value < 0 ? rounded(rounded(x)) : x); }

Ball i1_slope(Ball x, Ball y) { return x.is_exactly(0) ? rounded(0.5) : real::i0(x) - y / x; }

Ball i1e_slope(Ball x, Ball y) {
  return x.is_exactly(0) ? rounded(0.5) : real::i0e(x) - y * (abs_slope(x) + 1 / x);
}

const Definitions definitions{
    unary("abs", {.value = [](Ball x) { return abs(x); },
                  .slope = [](Ball x, Ball) { return abs_slope(x); },
                  .integer = [](Integer x) { return abs(x); },
                  .signed_zeros = true}),
    unary("neg", {.value = std::negate<Ball>(),
                  .slope = [](Ball, Ball) { return -1; },
                  .integer = [](Integer x) { return x * -1; },
                  .signed_zeros = true}),
    unary("sign", {.value = [](Ball x) { return staircase(sign, x); },
                   .slope = flat,
                   .integer = [](Integer x) { return min(max(x, -1), 1); }}),
    unary("square", {.value = [](Ball x) { return x * x; },
                     .slope = [](Ball x, Ball) { return 2 * x; },
                     .integer = [](Integer x) { return x * x; },
                     .single_step = true,
                     .signed_zeros = true}),
    unary("reciprocal", {.value = [](Ball x) { return 1 / x; },
                         .slope = [](Ball x, Ball y) { return -hull(y * y, 1 / (x * x)); },
                         .signed_zeros = true}),
    rounding("floor", std::floor),
    rounding("ceil", std::ceil),
    rounding("round", std::rint),
    rounding("trunc", std::trunc),
    function("sqrt", real::sqrt, [](Ball, Ball y) { return 0.5 / y; }),
    function("rsqrt", real::rsqrt, [](Ball x, Ball y) { return -0.5 * hull(y * y * y, y / x); }),
    function("cbrt", real::cbrt, [](Ball x, Ball y) { return hull(1 / (3 * y * y), y / (3 * x)); }),
    function("exp", real::exp, [](Ball, Ball y) { return y; }),
    function("exp2", real::exp2, [](Ball, Ball y) { return y * constant(ln2); }),
    function("expm1", real::expm1, [](Ball x, Ball y) { return hull(real::exp(x), y + 1); }),
    function("log", real::log, [](Ball x, Ball) { return 1 / x; }),
    function("log2", real::log2, [](Ball x, Ball) { return 1 / (x * constant(ln2)); }),
    function("log10", real::log10, [](Ball x, Ball) { return 1 / (x * constant(ln10)); }),
    function("log1p", real::log1p, [](Ball x, Ball) { return 1 / (1 + x); }),
    function("sin", real::sin, [](Ball x, Ball) { return real::cos(x); }),
    function("cos", real::cos, [](Ball x, Ball) { return -real::sin(x); }),
    function("tan", real::tan, tan_slope),
    function("asin", real::asin, [](Ball x, Ball) { return inverse_root(one_minus_square(x)); }),
    function("acos", real::acos, [](Ball x, Ball) { return -inverse_root(one_minus_square(x)); }),
    function("atan", real::atan, [](Ball x, Ball) { return 1 / (1 + x * x); }),
    function("sinh", real::sinh, [](Ball x, Ball) { return real::cosh(x); }),
    function("cosh", real::cosh, [](Ball x, Ball) { return real::sinh(x); }),
    function("tanh", real::tanh, [](Ball, Ball y) { return 1 - y * y; }),
    function("asinh", real::asinh, [](Ball x, Ball) { return inverse_root(1 + x * x); }),
    function("acosh", real::acosh, [](Ball x, Ball) { return inverse_root(-one_minus_square(x)); }),
    function("atanh", real::atanh, [](Ball x, Ball) { return 1 / one_minus_square(x); }),
    function("erf", real::erf, erf_slope),
    function("erfc", real::erfc, [](Ball x, Ball y) { return -erf_slope(x, y); }),
    function("erfinv", real::erfinv,
             [](Ball, Ball y) { return constant(0.5 / inv_sqrtpi) * real::exp(y * y); }),
    function("lgamma", real::lgamma, [](Ball x, Ball) { return real::digamma(x); }),
    ranged(function("digamma", real::digamma, digamma_slope)),
    function("i0", real::i0, [](Ball x, Ball) { return real::i1(x); }),
    function("i0e", real::i0e, [](Ball x, Ball y) { return real::i1e(x) - abs_slope(x) * y; }),
    function("i1", real::i1, i1_slope),
    function("i1e", real::i1e, i1e_slope),
};

}  // namespace
}  // namespace opconform::unary_ops
