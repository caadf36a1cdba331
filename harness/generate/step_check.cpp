#include "harness/generate/step_check.hpp"

#include <fmt/format.h>

#include "harness/generate/instance.hpp"
#include "reference/composition/composition.hpp"

namespace opconform {

// Generators silently drop the calls that an op refuses, so a copy of the op records the refusals.
void check_steps_fit(const Spec& spec) {
  if (!spec.composed) return;
  std::optional<InvalidStep> furthest;
  Op listening = *spec.op;
  listening.infer = [&](const Call& call) {
    try {
      return spec.op->infer(call);
    } catch (const InvalidStep& refusal) {
      if (!furthest || refusal.step > furthest->step) furthest = refusal;
      throw;
    }
  };
  Spec copy = spec;
  copy.op = &listening;
  for (const DType dtype : spec.dtypes) {
    const std::vector<Instance> instances = Instance::all_of({&copy, dtype, Direction::forward});
    for (const Form& form : copy.forms) {
      furthest.reset();
      const bool works = std::ranges::any_of(instances, [&](const Instance& instance) {
        return &instance.form() == &form && !instance.calls(1).empty();
      });
      if (!works && furthest) {
        throw InputError(
            fmt::format("{}: /steps/{}: {}", spec.file.string(), furthest->step, furthest->what()));
      }
    }
  }
}

}  // namespace opconform
