// Claims for portable ops, for a device to attach its kernels and relaxations to.
#pragma once

#include <cstdint>
#include <opconform/registration.hpp>
#include <string>
#include <vector>

#include "devices/kernels/catalogue.hpp"

namespace opconform::kernels {

// max_workers for a device that lives inside its worker.
inline constexpr uint32_t kAnyNumberOfWorkers = 1024;

// Joins the items with spaces, which is the ABI's form for lists.
inline std::string as_list(const std::vector<std::string>& items) {
  std::string list;
  for (const std::string& item : items) list += (list.empty() ? "" : " ") + item;
  return list;
}

// One op in one direction and dtype. A device makes its claims cell by cell.
struct Cell {
  const Op* op;  // Points into the catalogue.
  uint32_t direction;
  oc_dtype dtype;

  bool moves_data() const { return op->moves_data(direction); }
  bool involves_complex() const { return kComplex.contains(dtype) || op->has(kMakesComplex); }

  // Whether TF32 would change its results.
  bool multiplies_float32() const {
    const bool widened = op->has(kMultipliesIntermediates) && dtype != OC_FLOAT64;
    return op->has(kMultipliesMatrices) && (component_dtype(dtype) == OC_FLOAT32 || widened);
  }

  Claim claim() const {
    Claim claim;
    claim.op = op->name;
    claim.dtypes = dtype_name(dtype);
    claim.directions = direction;
    return claim;
  }

  // claim(), and one for float32 parameters, an int32 result or a cast to a rarer dtype, where the
  // op and dtype allow them.
  std::vector<Claim> claims_with_mixed_precision() const {
    if (op->has(kConverts) && direction == OC_FORWARD) {
      Claim to_rarer = claim();
      to_rarer.attribute_values = "to=" + (op->dtypes - kCommonDTypes).names(',');
      return {claim(), to_rarer};
    }
    const bool widens = op->has(kWidensBytes);
    if (!(widens ? DTypes{OC_INT8, OC_UINT8} : kHalves).contains(dtype)) return {claim()};
    std::vector<std::string> wider;
    if (widens) wider.emplace_back("out=int32");
    for (const std::string name : op->parameters) {
      wider.push_back(name + (widens ? "=int32" : "=float32"));
    }
    if (wider.empty()) return {claim()};
    Claim mixed = claim();
    mixed.operand_dtypes = as_list(wider);
    return {claim(), mixed};
  }
};

// Every cell of the catalogue with one of these dtypes.
inline std::vector<Cell> cells(DTypes dtypes) {
  std::vector<Cell> found;
  for (const Op& op : catalogue()) {
    if (op.has(kMakesComplex) && (dtypes & kComplex).empty()) continue;
    for (const uint32_t direction : {OC_FORWARD, OC_BACKWARD}) {
      const DTypes claimed = op.dtypes_for(direction) & dtypes;
      for (const NamedDType& entry : kDTypes) {
        if (claimed.contains(entry.dtype)) found.push_back({&op, direction, entry.dtype});
      }
    }
  }
  return found;
}

}  // namespace opconform::kernels
