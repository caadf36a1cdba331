#pragma once

#include "harness/modes/explain/hypotheses.hpp"
#include "harness/modes/explain/survey.hpp"

namespace opconform {

/// An inaccurate function, such as a fast exp, whose error accounts for every failure of a survey.
struct RoughFunction {
  /// What to declare: the least figure that covers the survey, and some headroom.
  DeclaredFigure figure;
  /// The function is the failing op itself.
  bool is_the_op = false;
  /// The function is not the failing op, but the device also has it as an op, which is inaccurate
  /// too.
  bool is_rough_alone = false;
};

/// The functions that explain the failures best. There are several if the runs cannot tell them
/// apart.
std::vector<RoughFunction> rough_functions(Survey& survey);

/// A hypothesis that names the functions, and the declarations that would cover them. There must be
/// at least one.
Hypothesis hypothesis_of(const std::vector<RoughFunction>& functions);

}  // namespace opconform
