// cpu: oneDNN's primitives where it has one for the call, and the portable ops for the rest.
#include <memory>
#include <opconform/device.hpp>
#include <utility>

#include "devices/compiler/claim.hpp"
#include "devices/cpu/fusion.hpp"
#include "devices/cpu/plan_cache.hpp"
#include "devices/cpu/portable.hpp"
#include "devices/cpu/recipes/recipes.hpp"
#include "devices/cpu/runtime.hpp"
#include "devices/cpu/vector_math.hpp"
#include "devices/kernels/claims.hpp"

namespace opconform::cpu {
namespace {

bool run_vectorised(const Call& call) {
  if (call.is_backward() || call.dtype() != OC_FLOAT32 || !has_vectorised(call.op())) return false;
  const Tensor x = call.input(0);
  const Tensor y = call.result(0, OC_FLOAT32, x.shape());
  if (!kernels::Array::over(nullptr, x).is_dense() || !kernels::Array::over(nullptr, y).is_dense())
    return false;
  call.name_implementation("libmvec");
  return apply_vectorised(call.op(),
                          {static_cast<const float*>(x.data()), static_cast<size_t>(x.size())},
                          static_cast<float*>(y.data()));
}

// Only a call with data shows whether it is in place.
void execute(const kernels::Op& op, Plan* plan, const Call& call) {
  if (plan != nullptr && plan->suits(call)) return plan->execute(call);
  if (!run_vectorised(call)) run_portable(op, call);
}

void run(PlanCache& plans, const kernels::Op& op, const Recipe& recipe, const Call& call) {
  execute(op, recipe ? plans.plan_for(op, recipe, call).get() : nullptr, call);
}

// The portable op validates the call and infers its shapes for both implementations.
Kernel compile(PlanCache& plans, const kernels::Op& op, const Recipe& recipe, const Call& call) {
  if (!recipe) infer_results(op, call);
  return [&op, plan = recipe ? plans.plan_for(op, recipe, call) : nullptr](const Call& with_data) {
    execute(op, plan.get(), with_data);
  };
}

void set_up(Device& device) {
  configure_onednn(device.options);
  const bool uses_onednn = device.options.flag("onednn", true);
  const auto plans = std::make_shared<PlanCache>();
  device.version = OPCONFORM_VERSION;
  device.libraries = "onednn=" + onednn_version();
  device.instruction_set = effective_instruction_set();
  device.layouts = OC_LAYOUT_ANY;
  device.features = OC_VALIDATES;
  device.max_workers = kernels::kAnyNumberOfWorkers;

  for (const kernels::Cell& cell : kernels::cells(kernels::kKnownDTypes)) {
    const Recipe recipe =
        uses_onednn ? recipe_for(cell.op->name, cell.direction, cell.dtype) : Recipe();
    const bool flushes = recipe && cell.dtype == OC_BFLOAT16 && flushes_bfloat16();
    for (Claim& claim : cell.claims_with_mixed_precision()) {
      if (flushes) claim.relaxations = "flush_subnormals";
      claim.compile = [plans, recipe, op = cell.op](const Call& call) {
        return compile(*plans, *op, recipe, call);
      };
      claim.run = [plans, recipe, op = cell.op](const Call& call) {
        run(*plans, *op, recipe, call);
      };
      device.add(std::move(claim));
    }
  }
  const RunOp run_step = [plans, uses_onednn](const Call& call) {
    const Recipe recipe =
        uses_onednn ? recipe_for(call.op(), call.raw().direction, call.dtype()) : Recipe();
    run(*plans, kernels::op_named(call.op()), recipe, call);
  };
  const Compiler of_graphs = graph_compiler(uses_onednn ? plans : nullptr, run_step);
  device.add(compiler::graph_claim(kernels::kCommonDTypes, of_graphs)).features =
      OC_DYNAMIC_EXTENTS;
}

}  // namespace
}  // namespace opconform::cpu

OPCONFORM_PLUGIN("cpu", opconform::cpu::set_up)
