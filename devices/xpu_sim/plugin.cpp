// xpu_sim: what the simulated card claims, and the relaxations that it declares.
#include <memory>
#include <opconform/device.hpp>
#include <string>
#include <string_view>
#include <utility>

#include "devices/kernels/claims.hpp"
#include "devices/kernels/extensions.hpp"
#include "devices/xpu_sim/card.hpp"

namespace opconform::xpu {
namespace {

using kernels::Cell;
using kernels::DTypes;

constexpr DTypes kComputed{OC_BOOL, OC_INT8, OC_UINT8, OC_INT32, OC_INT64, OC_FLOAT16, OC_FLOAT32};
constexpr DTypes kStored = kComputed | DTypes{OC_FLOAT64};

bool supports(const Cell& cell) {
  const std::string_view op = cell.op->name;
  if (kernels::is_extension(*cell.op)) return false;
  if (op.starts_with("i0") || op.starts_with("i1")) return false;
  if (op.starts_with("logical_")) return cell.dtype == OC_BOOL;
  return kComputed.contains(cell.dtype) || cell.moves_data();
}

std::string relaxations(const Cell& cell, Gemm gemm) {
  std::vector<std::string> names;
  // A subnormal of float16 is a normal number in the float32 that it is computed in.
  if (cell.dtype == OC_FLOAT32 && !cell.moves_data()) names.emplace_back("flush_subnormals");
  const bool has_floats =
      kernels::kFloats.contains(cell.dtype) || cell.op->has(kernels::kBlockScaled);
  if (cell.op->has(kernels::kMultipliesMatrices) && has_floats) {
    if (gemm == Gemm::kInt16) names.emplace_back("matmul_int16");
    if (gemm == Gemm::kTf32 && cell.multiplies_float32()) names.emplace_back("matmul_tf32");
  }
  return kernels::as_list(names);
}

// The card's only narrow elements are 8-bit integers.
void limit_block_formats(Claim& claim) {
  if (claim.op == "quantize_blocks") {
    claim.attribute_values = "to=int8 scale_dtype=float32";
  } else if (claim.op == "weight_only_matmul") {
    claim.operand_dtypes = "weight=int8,uint8 zeros=int8,uint8";
  } else {
    claim.attribute_values = "to=float16,float32";
    claim.operand_dtypes = claim.op == "scaled_matmul"
                               ? "b=int8 a_scale=float32 b_scale=float32 bias=float16,float32"
                               : "scales=float32";
  }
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
    if (cell.op->has(kernels::kBlockScaled)) limit_block_formats(claim);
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
