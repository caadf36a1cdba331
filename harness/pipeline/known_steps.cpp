#include "harness/pipeline/known_steps.hpp"

#include "harness/data/graph_data.hpp"
#include "harness/judge/element_errors.hpp"

namespace opconform {
namespace {

/// An op that is known to be slightly off does not excuse a graph that is far off.
constexpr double kShareExcusedByInaccuracy = 1.0 / 64;

/// The op's own cell, in the graph's mode or else in the other.
std::optional<DeviceTarget> cell_alone(const DeviceTarget& target, const Case& step) {
  for (const Mode mode : {target.mode, Mode::eager}) {
    DeviceTarget alone(*target.device, step.subject, mode, target.leniency_of(step.subject, mode));
    if (alone.takes(step)) return alone;
  }
  return std::nullopt;
}

double scale_of(const PreparedCall& step) {
  double scale = 0;
  for (const auto& input : step.call.inputs)
    scale = std::max(scale, input ? largest_finite(input->reals) : 0);
  for (const Result& result : step.answer.results)
    scale = std::max(scale, largest_finite(result.reals));
  return scale;
}

}  // namespace

void note_known_steps(const DeviceTarget& target, const PreparedCase& graph, Execution& execution) {
  if (!is_failure(judge(graph, execution, target.leniency, {.footprints = false}).verdict)) return;
  for (size_t run = 0; run < graph.calls.size(); ++run) {
    for (Case& step : steps_alone(graph, run)) {
      const std::optional<DeviceTarget> alone = cell_alone(target, step);
      if (!alone || alone->leniency.known.empty()) continue;
      const PreparedCase prepared = prepare(std::move(step), 0);
      const Judgement judgement = run_one(prepared, *alone).value().judgement;
      if (judgement.verdict != Verdict::known) continue;
      const bool is_slight = judgement.has_verified_values &&
                             std::ranges::all_of(judgement.failures, [](const Failure& one) {
                               return one.kind == Kind::value;
                             });
      const double share = is_slight ? kShareExcusedByInaccuracy : kInfinity;
      if (share > execution.known_step.share_excused)
        execution.known_step = {*judgement.known.begin(), share,
                                kShareExcusedByInaccuracy * scale_of(prepared.calls.front())};
    }
  }
}

}  // namespace opconform
