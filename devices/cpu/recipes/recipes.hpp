// How ops map to oneDNN primitives. Each family's file lists its own.
#pragma once

#include <string_view>
#include <vector>

#include "devices/cpu/planner.hpp"
#include "devices/kernels/dtypes.hpp"

namespace opconform::cpu {

// oneDNN computes in float32 and saturates, so 8-bit integers suit only ops that select values.
inline constexpr kernels::DTypes kOneDnnFloats = kernels::kHalves | kernels::DTypes{OC_FLOAT32};
inline constexpr kernels::DTypes kOneDnnSelectable =
    kOneDnnFloats | kernels::DTypes{OC_INT8, OC_UINT8};

struct OpRecipes {
  std::string_view op;
  kernels::DTypes dtypes;  // For which the primitive has the op's meaning.
  Recipe forward;
  Recipe backward;  // Empty if oneDNN has none.
};

std::vector<OpRecipes> elementwise_recipes();
std::vector<OpRecipes> row_recipes();
std::vector<OpRecipes> contraction_recipes();
std::vector<OpRecipes> movement_recipes();

}  // namespace opconform::cpu
