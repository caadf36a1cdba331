#include "devices/cuda/set_up.hpp"

#include <climits>
#include <utility>

#include "devices/cuda/engine.hpp"
#include "devices/cuda/gpu.hpp"
#include "devices/cuda/status.hpp"
#include "devices/kernels/claims.hpp"

namespace opconform::cuda {
namespace {

// Each worker costs a context, and a GPU in exclusive mode gives one to a single process.
uint32_t most_workers(int ordinal) {
  int mode = cudaComputeModeDefault;
  check(cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, ordinal), "reading the compute mode");
  return mode == cudaComputeModeDefault ? 4 : 1;  // More would only take turns on the GPU.
}

}  // namespace

std::shared_ptr<Memory> set_up(Device& device) {
  const auto ordinal = static_cast<int>(device.options.integer("device", 0, 0, INT_MAX));
  const bool tf32 = device.options.flag("tf32", false);
  device.options.reject_unknown();  // A typing error is reported even where there is no GPU.

  const auto gpu = std::make_shared<Gpu>(ordinal, tf32);
  device.version = OPCONFORM_VERSION;
  device.libraries = gpu->libraries();
  device.instruction_set = gpu->architecture();
  device.layouts = OC_LAYOUT_ANY;
  device.features = OC_VALIDATES;
  device.alignment = 256;
  device.max_workers = most_workers(ordinal);
  device.synchronize = [gpu] { gpu->synchronize(); };

  for (const kernels::Cell& cell : kernels::cells(kernels::kKnownDTypes)) {
    const bool uses_cublas = cell.op->has(kernels::kMultipliesMatrices) &&
                             (kernels::kFloats.contains(kernels::component_dtype(cell.dtype)) ||
                              cell.multiplies_float32());
    for (Claim& claim : cell.claims_with_mixed_precision()) {
      if (tf32 && cell.multiplies_float32()) claim.relaxations = "matmul_tf32";
      claim.run = [gpu, uses_cublas, op = cell.op](const Call& call) {
        call.name_implementation(uses_cublas ? "cublas" : "cuda");
        StreamEngine engine(*gpu);
        op->run(engine, call);
      };
      device.add(std::move(claim));
    }
  }
  return gpu;
}

}  // namespace opconform::cuda
