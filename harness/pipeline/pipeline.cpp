#include "harness/pipeline/pipeline.hpp"

#include <mutex>

#include "harness/device/interruption.hpp"

namespace opconform {
namespace {

bool has_huge_reference(const Case& test) {
  constexpr int64_t kLeastElements = 1 << 24;
  constexpr int64_t kLeastCost = 1 << 25;
  return !test.invalid && test.elements() > kLeastElements && reference_cost_of(test) > kLeastCost;
}

}  // namespace

const Judgement& CaseRun::judgement() const {
  if (!judgement_)
    judgement_ = judge(prepared, execution, target_.leniency, target_.detail, precedent_);
  return *judgement_;
}

void run_prepared(std::span<const PreparedCase> cases, const Targets& targets,
                  const Observer& observe) {
  std::vector<std::optional<JudgedExecution>> precedents(cases.size());
  for (size_t index = 0; index < targets.size(); ++index) {
    const Target& target = *targets[index];
    std::vector<const PreparedCase*> taken;
    for (const PreparedCase& prepared : cases) {
      if (target.takes(prepared.test)) taken.push_back(&prepared);
    }
    if (taken.empty()) continue;
    std::vector<Execution> executions = target.execute(taken);
    for (size_t i = 0; i < taken.size(); ++i) {
      std::optional<JudgedExecution>& precedent = precedents[taken[i] - cases.data()];
      CaseRun run(*taken[i], executions[i], target, index, precedent ? &*precedent : nullptr);
      observe(run);
      if (precedent) continue;
      if (auto judgement = run.take_judgement())
        precedent = {std::move(executions[i]), std::move(*judgement)};
    }
  }
}

void run_chunk(std::vector<Case> cases, uint64_t seed, const Targets& targets,
               const Observer& observe) {
  // Each takes gigabytes, and was only found to fit the machine alone.
  static std::mutex turn;
  const auto lock = std::ranges::any_of(cases, has_huge_reference) ? std::unique_lock(turn)
                                                                   : std::unique_lock<std::mutex>();
  std::vector<PreparedCase> prepared;
  prepared.reserve(cases.size());
  for (Case& test : cases) {
    throw_if_interrupted();
    if (std::ranges::any_of(targets, [&](const Target* target) { return target->takes(test); }))
      prepared.push_back(prepare(std::move(test), seed));
  }
  run_prepared(prepared, targets, observe);
}

std::optional<JudgedExecution> run_one(const PreparedCase& prepared, const Target& target) {
  std::optional<JudgedExecution> result;
  run_prepared({&prepared, 1}, {&target}, [&](const CaseRun& run) {
    result = {run.execution, run.judgement()};
  });
  return result;
}

}  // namespace opconform
