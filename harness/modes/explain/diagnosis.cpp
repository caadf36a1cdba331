#include "harness/modes/explain/diagnosis.hpp"

#include <algorithm>

#include "harness/device/interruption.hpp"
#include "harness/generate/from_id.hpp"
#include "harness/pipeline/replay_command.hpp"

namespace opconform {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kBudget{30};
constexpr std::chrono::seconds kBudgetPerFinding{8};

Mode mode_of(const Finding& finding) {
  return finding.mode == name_of(Mode::eager) ? Mode::eager : Mode::graph;
}

void take_case(Finding& finding, const std::string& id, const Replay& replay) {
  const auto& failures = replay.judgement.failures;
  const auto failure = std::ranges::find(failures, finding.kind, &Failure::kind);
  if (!is_failure(replay.judgement.verdict) || failure == failures.end()) return;
  finding.case_id = id;
  finding.message = failure->message;
  finding.output = replay.execution.output;
}

}  // namespace

std::vector<Hypothesis> diagnose(const RunContext& context, Device& device, Finding& finding,
                                 Deadline deadline) {
  Explanation explanation;
  for (const std::string& id : std::array{finding.case_id, finding.sequence_id}) {
    if (id.empty() || explanation.replay.failures > 0) break;
    const PreparedCase prepared =
        prepare(parse_case_id(context.catalogue(), id), context.conditions().seed);
    explanation = explain(context.catalogue(), context.conditions().seed,
                          context.target(device, prepared.test.subject, mode_of(finding)), prepared,
                          finding.kind, deadline);
    if (id != finding.case_id) take_case(finding, id, explanation.replay);
  }
  if (explanation.smallest)
    take_case(finding, explanation.smallest->test.id, explanation.smallest_replay);
  finding.diagnosis = explanation.diagnosis();
  return explanation.hypotheses;
}

void diagnose(const RunContext& context, std::vector<Finding>& findings) {
  const Deadline deadline = Clock::now() + kBudget;
  for (Finding& finding : findings) {
    Device& device = **std::ranges::find(context.devices(), finding.device,
                                         [](const auto& one) { return one->name(); });
    if (is_failure(finding.verdict)) {
      finding.diagnosis = "not rerun: the time for diagnosis ran out";
      try {
        throw_if_interrupted();
        if (Clock::now() < deadline)
          diagnose(context, device, finding, std::min(deadline, Clock::now() + kBudgetPerFinding));
      } catch (const Interrupted&) {
        finding.diagnosis = "not rerun: the run was interrupted";
      } catch (const std::runtime_error& error) {
        // The verdicts are worth a report even so.
        finding.diagnosis = std::string("not diagnosed: ") + error.what();
      }
    }
    finding.replay = replay_command(context, device, finding.case_id, mode_of(finding));
  }
}

}  // namespace opconform
