#pragma once

#include "harness/judge/decoded.hpp"
#include "reports/model.hpp"

namespace opconform {

/// Raises the measurement of each figure that `needed` declares to the least that accepts the
/// case's results, with the other figures as they are declared.
void measure_figures(const PreparedCase& prepared, const Execution& execution, Relaxations needed,
                     std::vector<FigureReport>& figures);

}  // namespace opconform
