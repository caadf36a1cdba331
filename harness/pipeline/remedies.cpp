#include "harness/pipeline/remedies.hpp"

#include <algorithm>

#include "harness/judge/harm.hpp"

namespace opconform {

std::set<std::string> possible_remedies() {
  return {kNoEmptyTensors,  kNoScalars,         kNoValidation,
          "unsigned_zero",  "flush_subnormals", "finite_math",
          "int64_as_int32", "nondeterministic", "reassociate"};
}

bool is_cleared_by(const std::string& declaration, const CaseRun& run, Kind kind,
                   Leniency leniency) {
  const Case& test = run.prepared.test;
  if (declaration == kNoValidation) return test.invalid;
  if (declaration == kNoEmptyTensors) return has_empty_input(test);
  // Other inputs, such as a scale, may be 0-D in every call.
  if (declaration == kNoScalars) {
    if (test.graph) return false;
    const auto& inputs = test.calls.front().inputs;
    const size_t input = test.subject.spec->cell_input;
    return input < inputs.size() && inputs[input] && inputs[input]->shape.empty();
  }
  const std::optional<Relaxation> relaxation = relaxation_named(declaration);
  if (relaxation == Relaxation::reassociate && !test.subject.spec->composed) return false;
  if (!relaxation || leniency.strict || kind < Kind::value ||
      (kind == Kind::nondeterministic) != (relaxation == Relaxation::nondeterministic))
    return false;
  leniency.assumed = leniency.assumed.with(*relaxation);
  const Judgement again = judge(run.prepared, run.execution, leniency, {.footprints = false});
  return again.verdict != Verdict::error &&
         (!is_failure(again.verdict) ||
          std::ranges::count(again.failures, kind, &Failure::kind) == 0);
}

}  // namespace opconform
