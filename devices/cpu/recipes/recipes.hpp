// How ops map to oneDNN primitives. Each primitive's file lists its own.
#pragma once

#include <initializer_list>
#include <string_view>

#include "devices/cpu/planner.hpp"
#include "devices/kernels/dtypes.hpp"

namespace opconform::cpu {

// oneDNN computes in float32 and saturates, so 8-bit integers suit only ops that select values, and
// products that it sums into int32.
inline constexpr kernels::DTypes kOneDnnFloats = kernels::kHalves | kernels::DTypes{OC_FLOAT32};
inline constexpr kernels::DTypes kOneDnnBytes{OC_INT8, OC_UINT8};
inline constexpr kernels::DTypes kOneDnnNumbers = kOneDnnFloats | kOneDnnBytes;
// A bool is a uint8 that is 0 or 1.
inline constexpr kernels::DTypes kOneDnnBool{OC_BOOL};
inline constexpr kernels::DTypes kOneDnnDTypes = kOneDnnNumbers | kOneDnnBool;

// A batch, channels and three spatial axes.
inline constexpr int kHighestImageRank = 5;

// The shape must have a batch and channels.
inline Shape with_one_spatial_axis(const Shape& shape) {
  return {shape[0], shape[1], kernels::element_count({shape.begin() + 2, shape.end()})};
}

struct OpRecipes {
  std::string_view op;
  kernels::DTypes dtypes;  // Those for which the primitive computes this op.
  Recipe forward;
  Recipe backward;  // Empty if oneDNN has none.
  // If the op can be a post-op, one of these says how.
  std::function<api::Eltwise(const Call&)> eltwise = {};
  std::optional<dnnl::algorithm> binary = {};
};

// Define a static object of this type to register recipes.
struct Recipes {
  Recipes(std::initializer_list<OpRecipes> ops);
};

// Null if there are none.
const OpRecipes* recipes_of(std::string_view op, oc_dtype dtype);
// Empty if there is none.
Recipe recipe_for(std::string_view op, uint32_t direction, oc_dtype dtype);

}  // namespace opconform::cpu
