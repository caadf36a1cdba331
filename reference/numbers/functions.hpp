#pragma once

#include "reference/numbers/ball.hpp"

namespace opconform {

/// An elementary or special function on balls. It adds the ULP figure of its name.
/// Within any ball, the function must be farthest from its value at one of the two ends.
class Function {
 public:
  Function(std::string_view name, double (*evaluate)(double))
      : slot_(UlpFigures::enrol(name)), evaluate_(evaluate) {}

  Ball operator()(Ball x) const;

 private:
  size_t slot_;
  double (*evaluate_)(double);
};

namespace real {
extern const Function sqrt, exp, expm1, log, log1p, atan, tanh, erf, i0, i1;
}

}  // namespace opconform
