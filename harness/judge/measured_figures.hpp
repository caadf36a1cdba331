#pragma once

#include "harness/judge/decoded.hpp"
#include "reports/model.hpp"

namespace opconform {

/// For each accuracy figure in `needed`, finds the least value that accepts the case's results
/// while the others stay as declared. Raises that figure's measurement in `figures` to it.
void measure_figures(const PreparedCase& prepared, const Execution& execution, Relaxations needed,
                     std::vector<FigureReport>& figures);

}  // namespace opconform
