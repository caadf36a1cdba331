#include "harness/modes/explain/diagnosis.hpp"

#include <algorithm>

#include "harness/case/graph_text.hpp"
#include "harness/device/interruption.hpp"
#include "harness/generate/from_id.hpp"
#include "harness/pipeline/replay_command.hpp"

namespace opconform {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr double kLongestDiagnosis = 1e6;
/// The most that one finding gets of the time for all.
constexpr double kShareOfFinding = 8.0 / 30;
constexpr double kHurriedShareOfFinding = 1.0 / 20;

Mode mode_of(const Finding& finding) {
  return finding.mode == name_of(Mode::eager) ? Mode::eager : Mode::graph;
}

void take_case(Finding& finding, const Case& test, const Replay& replay) {
  const auto& failures = replay.judgement.failures;
  const auto failure = std::ranges::find(failures, finding.kind, &Failure::kind);
  if (!is_failure(replay.judgement.verdict) || failure == failures.end()) return;
  finding.case_id = test.id;
  if (test.graph) finding.graph = graph_lines(*test.graph);
  finding.message = failure->message;
  finding.output = replay.execution.output;
}

Device& device_of(const RunContext& context, const Finding& finding) {
  return **std::ranges::find(context.devices(), finding.device,
                             [](const auto& one) { return one->name(); });
}

/// The failures, worst first. One that is like an earlier one, in another dtype or mode, or whose
/// remedy is known already, goes after all the others.
std::vector<Finding*> in_order_of_diagnosis(std::vector<Finding>& findings) {
  std::vector<Finding*> order;
  std::vector<Finding*> later;
  std::set<std::tuple<std::string, std::string, std::string, Kind>> seen;
  for (Finding& finding : findings) {
    if (!is_failure(finding.verdict)) continue;
    const bool is_new =
        seen.emplace(finding.device, finding.op, finding.direction, finding.kind).second;
    (is_new && finding.cleared_by.empty() ? order : later).push_back(&finding);
  }
  order.insert(order.end(), later.begin(), later.end());
  return order;
}

}  // namespace

std::vector<Hypothesis> diagnose(const RunContext& context, Device& device, Finding& finding,
                                 Deadline deadline, bool keeps_worker) {
  Explanation explanation;
  for (const std::string& id : std::array{finding.case_id, finding.sequence_id}) {
    if (id.empty() || explanation.replay.failures > 0) break;
    const PreparedCase prepared =
        prepare(parse_case_id(context.catalogue(), id), context.conditions().seed);
    DeviceTarget target = context.target(device, prepared.test.subject, mode_of(finding));
    target.replays_afresh = !keeps_worker;
    explanation = explain(context.catalogue(), context.conditions().seed, target, prepared,
                          finding.kind, deadline);
    if (id != finding.case_id) take_case(finding, prepared.test, explanation.replay);
  }
  if (explanation.smallest)
    take_case(finding, explanation.smallest->test, explanation.smallest_replay);
  finding.diagnosis = explanation.diagnosis();
  for (const Hypothesis& hypothesis : explanation.hypotheses) {
    if (relaxation_named(hypothesis.name)) finding.cleared_by.insert(hypothesis.name);
  }
  return explanation.hypotheses;
}

void diagnose(const RunContext& context, std::vector<Finding>& findings, double seconds) {
  const auto after = [](double wait) {
    return Clock::now() + std::chrono::duration_cast<Clock::duration>(Seconds(wait));
  };
  const Deadline deadline = after(std::min(seconds, kLongestDiagnosis));
  const std::vector<Finding*> order = in_order_of_diagnosis(findings);
  Seconds slowest{0};
  for (size_t i = 0; i < order.size(); ++i) {
    Finding& finding = *order[i];
    finding.diagnosis = seconds == 0 ? "" : "not rerun: the time for diagnosis ran out";
    const Deadline start = Clock::now();
    if (start >= deadline) continue;
    // Loading a framework takes longer than all the probes of a finding.
    const double share = Seconds(deadline - start).count() / static_cast<double>(order.size() - i);
    const bool is_hurried = slowest.count() > share;
    const double allowed = std::min(seconds, kLongestDiagnosis) *
                           (is_hurried ? kHurriedShareOfFinding : kShareOfFinding);
    try {
      throw_if_interrupted();
      diagnose(context, device_of(context, finding), finding, std::min(deadline, after(allowed)),
               is_hurried);
    } catch (const Interrupted&) {
      finding.diagnosis = "not rerun: the run was interrupted";
    } catch (const std::runtime_error& error) {
      // The verdicts are worth a report even so.
      finding.diagnosis = std::string("not diagnosed: ") + error.what();
    }
    slowest = std::max<Seconds>(slowest, Clock::now() - start);
  }
  for (Finding& finding : findings)
    finding.replay =
        replay_command(context, device_of(context, finding), finding.case_id, mode_of(finding));
}

}  // namespace opconform
