#include <numbers>

#include "reference/families/elementwise.hpp"
#include "reference/numbers/functions.hpp"

namespace opconform {
namespace {

/// An op that is one call of a C function, which fixes the sign of a zero.
Op function(std::string name, const Function& f, std::function<Ball(Ball x, Ball y)> slope) {
  return unary(std::move(name),
               {.value = std::cref(f), .slope = std::move(slope), .signed_zeros = true});
}

Ball abs_slope(Ball x, Ball) {
  return x.reaches_zero() ? between(-1, 1) : std::copysign(1.0, x.value);
}

Ball erf_slope(Ball x, Ball) {
  return constant(2 * std::numbers::inv_sqrtpi) * real::exp(-(x * x));
}

Ball i1_slope(Ball x, Ball y) { return x.is_exactly(0) ? rounded(0.5) : real::i0(x) - y / x; }

const Definitions definitions{
    unary("abs", {.value = [](Ball x) { return abs(x); },
                  .slope = abs_slope,
                  .integer = [](Integer x) { return abs(x); },
                  .signed_zeros = true}),
    function("sqrt", real::sqrt, [](Ball, Ball y) { return 0.5 / y; }),
    function("exp", real::exp, [](Ball, Ball y) { return y; }),
    function("log", real::log, [](Ball x, Ball) { return 1 / x; }),
    function("log1p", real::log1p, [](Ball x, Ball) { return 1 / (1 + x); }),
    function("atan", real::atan, [](Ball x, Ball) { return 1 / (1 + x * x); }),
    function("tanh", real::tanh, [](Ball, Ball y) { return 1 - y * y; }),
    function("erf", real::erf, erf_slope),
    function("i0", real::i0, [](Ball x, Ball) { return real::i1(x); }),
    function("i1", real::i1, i1_slope),
};

}  // namespace
}  // namespace opconform
