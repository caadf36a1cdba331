#include "harness/judge/measured_figures.hpp"

#include "harness/judge/relaxing.hpp"

namespace opconform {
namespace {

/// Figures are tried in steps down from the declared one, this many per halving.
constexpr int kStepsPerHalving = 16;
constexpr int kSteps = 16 * kStepsPerHalving;

double figure_at(double declared, int step) {
  return declared * std::exp2(-static_cast<double>(step) / kStepsPerHalving);
}

bool accepts(const DecodedCase& decoded, Relaxations relaxations) {
  return std::ranges::all_of(decoded.calls(), [&](const DecodedCall& call) {
    return is_accepted_under(call, relaxations);
  });
}

double measured_so_far(const FigureReport& declaration, const std::vector<FigureReport>& figures) {
  const auto found = std::ranges::find_if(figures, [&](const FigureReport& one) {
    return one.function == declaration.function && one.unit == declaration.unit &&
           one.declared == declaration.declared;
  });
  return found == figures.end() ? 0 : found->measured;
}

}  // namespace

void measure_figures(const PreparedCase& prepared, const Execution& execution, Relaxations needed,
                     std::vector<FigureReport>& figures) {
  const DecodedCase decoded(prepared, execution);
  for (const DeclaredFigure& declared : needed.figures()) {
    const auto is_enough = [&](double figure) {
      return accepts(decoded, figure == 0
                                  ? needed.without_figure(declared.function, declared.kind)
                                  : needed.with_figure({declared.function, declared.kind, figure}));
    };
    FigureReport report{declared.function, name_of(declared.kind), declared.figure};
    if (is_enough(measured_so_far(report, figures))) continue;
    int enough = 0;
    for (int too_little = kSteps; too_little - enough > 1;) {
      const int step = (enough + too_little) / 2;
      (is_enough(figure_at(declared.figure, step)) ? enough : too_little) = step;
    }
    report.measured = figure_at(declared.figure, enough);
    add_figure(report, figures);
  }
}

}  // namespace opconform
