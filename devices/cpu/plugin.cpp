// cpu: oneDNN's primitives where it has one for the call, and the portable ops for the rest.
#include <opconform/device.hpp>
#include <optional>
#include <utility>
#include <vector>

#include "devices/cpu/portable.hpp"
#include "devices/cpu/recipes/recipes.hpp"
#include "devices/cpu/runtime.hpp"
#include "devices/kernels/claims.hpp"

namespace opconform::cpu {
namespace {

// The portable op validates the call and infers its shapes for both implementations.
Kernel compile(const Runtime& runtime, const kernels::Op& op, const Recipe& recipe,
               const Call& call) {
  const std::vector<kernels::Operand> results = infer_results(op, call);
  if (std::optional<Plan> plan =
          recipe ? make_plan(runtime, recipe, call, results) : std::nullopt) {
    // Only a call with data shows whether it is in place.
    return [&op, plan = std::move(*plan)](const Call& with_data) mutable {
      if (!plan.suits(with_data)) return run_portable(op, with_data);
      plan.execute(with_data);
    };
  }
  return [&op](const Call& with_data) { run_portable(op, with_data); };
}

void set_up(Device& device) {
  configure_onednn(device.options);
  const bool uses_onednn = device.options.flag("onednn", true);
  const Runtime runtime;
  device.version = OPCONFORM_VERSION;
  device.libraries = "onednn=" + onednn_version();
  device.instruction_set = effective_instruction_set();
  device.layouts = OC_LAYOUT_ANY;
  device.features = OC_VALIDATES;
  device.max_workers = kernels::kAnyNumberOfWorkers;

  for (const kernels::Cell& cell : kernels::cells(kernels::kEveryDType)) {
    const Recipe recipe =
        uses_onednn ? recipe_for(cell.op->name, cell.direction, cell.dtype) : Recipe();
    for (Claim& claim : cell.claims_with_mixed_precision()) {
      claim.compile = [runtime, recipe, op = cell.op](const Call& call) {
        return compile(runtime, *op, recipe, call);
      };
      claim.run = [runtime, recipe, op = cell.op](const Call& call) {
        if (!recipe) return run_portable(*op, call);
        compile(runtime, *op, recipe, call)(call);
      };
      device.add(std::move(claim));
    }
  }
}

}  // namespace
}  // namespace opconform::cpu

OPCONFORM_PLUGIN("cpu", opconform::cpu::set_up)
