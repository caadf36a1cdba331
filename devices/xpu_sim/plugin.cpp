// xpu_sim: what the simulated card claims, and the relaxations that it declares.
#include <memory>
#include <opconform/device.hpp>
#include <string>
#include <string_view>
#include <utility>

#include "devices/kernels/claims.hpp"
#include "devices/xpu_sim/card.hpp"

namespace opconform::xpu {
namespace {

using kernels::Cell;
using kernels::DTypes;

constexpr DTypes kComputed{OC_BOOL, OC_INT8, OC_UINT8, OC_INT32, OC_INT64, OC_FLOAT16, OC_FLOAT32};
constexpr DTypes kStored = kComputed | DTypes{OC_FLOAT64};

bool supports(const Cell& cell) {
  const std::string_view op = cell.op->name;
  if (op.starts_with("i0") || op.starts_with("i1")) return false;
  if (op.starts_with("logical_")) return cell.dtype == OC_BOOL;
  return kComputed.contains(cell.dtype) || cell.moves_data();
}

std::string relaxations(const Cell& cell, Gemm gemm) {
  std::vector<std::string> names;
  // A subnormal of float16 is a normal number in the float32 that it is computed in.
  if (cell.dtype == OC_FLOAT32 && !cell.moves_data()) names.emplace_back("flush_subnormals");
  if (cell.op->has(kernels::kMultipliesMatrices) && kernels::kFloats.contains(cell.dtype)) {
    if (gemm == Gemm::kInt16) names.emplace_back("matmul_int16");
    if (gemm == Gemm::kTf32 && cell.multiplies_float32()) names.emplace_back("matmul_tf32");
  }
  return kernels::as_list(names);
}

Gemm gemm_option(Options& options) {
  const std::string name = options.choice("gemm", {"tf32", "int16", "fp32"});
  if (name == "tf32") return Gemm::kTf32;
  return name == "int16" ? Gemm::kInt16 : Gemm::kFp32;
}

std::shared_ptr<Memory> set_up(Device& device) {
  const Gemm gemm = gemm_option(device.options);
  const auto card = std::make_shared<Card>(gemm);
  device.version = OPCONFORM_VERSION;
  device.features = OC_VALIDATES;
  device.alignment = AddressSpace::kAlignment;
  device.max_workers = kernels::kAnyNumberOfWorkers;
  device.synchronize = [card] { card->synchronize(); };

  for (const Cell& cell : kernels::cells(kStored)) {
    if (!supports(cell)) continue;
    Claim claim = cell.claim();
    claim.relaxations = relaxations(cell, gemm);
    if (cell.op->has(kernels::kConverts)) claim.attribute_values = "to=" + kComputed.names(',');
    if (std::string_view(cell.op->name) == "dequantize") {
      claim.operand_dtypes = "scale=" + (kComputed & kernels::kFloats).names(',');
    }
    claim.run = [card, op = cell.op](const Call& call) {
      call.name_implementation(op->has(kernels::kMultipliesMatrices) ? "matrix_unit" : "cluster");
      card->launch(*op, call);
    };
    device.add(std::move(claim));
  }
  return card;
}

}  // namespace
}  // namespace opconform::xpu

OPCONFORM_PLUGIN("xpu_sim", opconform::xpu::set_up)
