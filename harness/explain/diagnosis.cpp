#include "harness/explain/diagnosis.hpp"

#include "harness/cases/case_id.hpp"
#include "harness/explain/replay.hpp"
#include "harness/run/interruption.hpp"

namespace opconform {
namespace {

constexpr std::chrono::seconds kBudget{60};

std::string rerun(const Bench& bench, Device& device, const std::string& case_id, Mode mode) {
  try {
    throw_if_interrupted();
    const PreparedCase prepared =
        prepare(parse_case_id(bench.catalogue(), case_id), bench.conditions().seed);
    const Claim* claim =
        claim_for(device.claims_covering(prepared.test.subject, mode), prepared.test);
    return diagnosis_of(replay(bench, device, {&prepared, claim, mode}));
  } catch (const Interrupted&) {
    return "not rerun: the run was interrupted";
  }
}

}  // namespace

void diagnose(const Bench& bench, std::vector<Finding>& findings) {
  const auto deadline = std::chrono::steady_clock::now() + kBudget;
  for (Finding& finding : findings) {
    Device& device = **std::ranges::find(bench.devices(), finding.device,
                                         [](const auto& one) { return one->name(); });
    const Mode mode = finding.mode == name_of(Mode::eager) ? Mode::eager : Mode::graph;
    finding.replay = replay_command(bench, device, finding.case_id, mode);
    if (!is_failure(finding.verdict)) continue;
    finding.diagnosis = std::chrono::steady_clock::now() < deadline
                            ? rerun(bench, device, finding.case_id, mode)
                            : "not rerun: the time for diagnosis ran out";
  }
}

}  // namespace opconform
