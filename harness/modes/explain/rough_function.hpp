#pragma once

#include "harness/modes/explain/hypotheses.hpp"
#include "harness/modes/explain/survey.hpp"

namespace opconform {

/// A function whose error accounts for every failure of a survey.
struct RoughFunction {
  /// What to declare: the least figure that covers the survey, and some headroom.
  DeclaredFigure figure;
  /// The function is the failing op itself.
  bool is_the_op = false;
  /// The device's op of that name is another than the failing one, and is rough too.
  bool is_rough_alone = false;
};

/// Those that explain the failures best. There are several if the runs cannot tell them apart.
std::vector<RoughFunction> rough_functions(Survey& survey);

/// Names the functions, which must not be none, and the declarations that would admit them.
Hypothesis hypothesis_of(const std::vector<RoughFunction>& functions);

}  // namespace opconform
