#pragma once

#include <span>

#include "reference/numbers/ball.hpp"

namespace opconform {

/// What sets a function apart from one that is monotonic or convex, with a relative error.
struct Irregularities {
  /// How much farther from its value the function can be inside a ball than at the ball's ends
  /// and at zero. Infinite if the ball holds a pole.
  double (*overshoot)(Ball x) = nullptr;
  /// The size of the terms that cancel at the function's zeros. Its ULPs are at least theirs.
  double (*cancelling_terms)(double x) = nullptr;
};

/// How far a function can be, within a narrow ball, from its value `y` at the centre. It saves
/// evaluating the ends. NaN if the ball is too wide for the formula.
using Spread = double (*)(Ball x, double y);

/// An elementary or special function on balls. It adds the ULP figure of its name.
class Function {
 public:
  Function(std::string_view name, double (*evaluate)(double), Irregularities irregularities = {})
      : slot_(UlpFigures::enrol(name)), evaluate_(evaluate), irregularities_(irregularities) {}
  Function(std::string_view name, double (*evaluate)(double), Spread spread)
      : slot_(UlpFigures::enrol(name)), evaluate_(evaluate), spread_(spread) {}

  Ball operator()(Ball x) const;
  /// Sets each y to the function of its x.
  void operator()(std::span<const Ball> x, std::span<Ball> y) const;

 private:
  size_t slot_;
  double (*evaluate_)(double);
  Irregularities irregularities_;
  Spread spread_ = nullptr;
};

/// A Function of two arguments. In each, it must be monotonic on either side of zero.
class BinaryFunction {
 public:
  BinaryFunction(std::string_view name, double (*evaluate)(double, double))
      : slot_(UlpFigures::enrol(name)), evaluate_(evaluate) {}

  Ball operator()(Ball x, Ball y) const;

 private:
  size_t slot_;
  double (*evaluate_)(double, double);
};

namespace real {
extern const Function sqrt, rsqrt, cbrt, exp, exp2, expm1, log, log2, log10, log1p;
extern const Function sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh, atanh;
extern const Function erf, erfc, erfinv, lgamma, digamma, trigamma, i0, i0e, i1, i1e;
extern const BinaryFunction atan2, hypot;

Ball pow(Ball x, Ball y);
}  // namespace real

}  // namespace opconform
