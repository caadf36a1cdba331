// ipu_sim: what the simulated processor claims, and the relaxations that it declares.
#include <memory>
#include <opconform/device.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "devices/compiler/claim.hpp"
#include "devices/ipu_sim/graph_program.hpp"
#include "devices/ipu_sim/program.hpp"
#include "devices/kernels/claims.hpp"
#include "devices/kernels/extensions.hpp"

namespace opconform::ipu {
namespace {

using kernels::Cell;

constexpr kernels::DTypes kSupported{OC_BOOL, OC_INT32, OC_INT64, OC_FLOAT16, OC_FLOAT32};

// Shapes are static, and there is no 8-bit integer to quantize to or to hold blocks in.
bool supports(const kernels::Op& op) {
  const std::string_view name = op.name;
  if (name == "quantize" || name == "ggml_matmul" || op.has(kernels::kBlockScaled)) return false;
  return !op.has(kernels::kDataDependentShape) && !kernels::is_extension(op);
}

// `written` is the dtype of the cell's result.
Target target_in(const Cell& cell, oc_dtype written, Target target) {
  target.half_partials &= cell.dtype == OC_FLOAT16 && cell.op->has(kernels::kAccumulates);
  const bool rounds =
      !cell.moves_data() && (cell.direction == OC_BACKWARD || !cell.op->has(kernels::kExact));
  target.stochastic_rounding &= written == OC_FLOAT16 && rounds;
  return target;
}

Claim claim_for(const Cell& cell, oc_dtype written, const Target& of_device) {
  const Target target = target_in(cell, written, of_device);
  std::vector<std::string> relaxations;
  if (cell.dtype == OC_INT64 || written == OC_INT64) relaxations.emplace_back("int64_as_int32");
  if (target.half_partials && !cell.moves_data()) relaxations.emplace_back("narrow_accumulate");
  if (target.stochastic_rounding) relaxations.emplace_back("stochastic_rounding");

  Claim claim = cell.claim();
  claim.relaxations = kernels::as_list(relaxations);
  claim.compile = [target, op = cell.op](const Call& call) -> Kernel {
    return [program = std::make_shared<const Program>(target, *op, call)](const Call& with_data) {
      with_data.name_implementation("tiles");
      program->execute(with_data);
    };
  };
  return claim;
}

// The relaxations of the graph's ops hold without being declared again.
Claim claim_of_graphs(const Target& target) {
  const auto target_of = [target](const compiler::Node& node, oc_dtype written) {
    const uint32_t direction = node.is_backward() ? OC_BACKWARD : OC_FORWARD;
    return target_in({&kernels::op_named(node.op), direction, node.dtype}, written, target);
  };
  const auto compile = [target, target_of](const Call& call) -> Kernel {
    return [program = std::make_shared<const GraphProgram>(target, target_of, call)](
               const Call& with_data) {
      with_data.name_implementation(program->has_fused() ? "tiles:fused" : "tiles");
      program->execute(with_data);
    };
  };
  return compiler::graph_claim(kSupported, compile, supports);
}

void set_up(Device& device) {
  Target target;
  target.tiles = device.options.integer("tiles", target.tiles, 1, 4096);
  target.half_partials = device.options.choice("partials", {"float", "half"}) == "half";
  target.stochastic_rounding = device.options.flag("stochastic_rounding", false);
  device.version = OPCONFORM_VERSION;
  device.features = OC_VALIDATES | OC_OWN_OUTPUTS;
  device.max_workers = kernels::kAnyNumberOfWorkers;

  for (const Cell& cell : kernels::cells(kSupported)) {
    if (!supports(*cell.op)) continue;
    if (!cell.op->has(kernels::kConverts)) {
      device.add(claim_for(cell, cell.dtype, target));
      continue;
    }
    for (const NamedDType& to : kDTypes) {
      if (!kSupported.contains(to.dtype)) continue;
      const oc_dtype written = cell.direction == OC_FORWARD ? to.dtype : cell.dtype;
      device.add(claim_for(cell, written, target)).attribute_values = std::string("to=") + to.name;
    }
  }
  device.add(claim_of_graphs(target));
}

}  // namespace
}  // namespace opconform::ipu

OPCONFORM_PLUGIN("ipu_sim", opconform::ipu::set_up)
