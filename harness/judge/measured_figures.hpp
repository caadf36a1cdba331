#pragma once

#include "harness/run/execution.hpp"

namespace opconform {

/// Raises the measurement of each figure that `needed` declares to the least that accepts the job's
/// results, with the other figures as they are declared.
void measure_figures(const Job& job, const Execution& execution, Relaxations needed,
                     std::vector<FigureReport>& figures);

}  // namespace opconform
