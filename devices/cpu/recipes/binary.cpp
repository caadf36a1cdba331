// The binary primitive, which has no backward form.
#include <algorithm>

#include "devices/cpu/recipes/recipes.hpp"

namespace opconform::cpu::binary_recipes {
namespace {

using dnnl::algorithm;

// The operands of a binary primitive all have one rank.
Value at_rank(const Planner& planner, const Value& value) {
  return value.padded_to(std::max(planner.result().array.rank(), 1));
}

OpRecipes binary(std::string_view op, algorithm chosen, kernels::DTypes dtypes) {
  const auto forward = [chosen](Planner& planner) {
    const Buffer x = planner.read(at_rank(planner, planner.input(0)));
    const Buffer y = planner.read(at_rank(planner, planner.input(1)));
    const Buffer z = planner.write(at_rank(planner, planner.result()));
    planner.add(planner.describe.binary(chosen, x.layout, y.layout, z.layout),
                {{DNNL_ARG_SRC_0, x}, {DNNL_ARG_SRC_1, y}, {DNNL_ARG_DST, z}});
  };
  // A comparison gives another dtype than it is given.
  const bool keeps_dtype =
      op.find("equal") == std::string_view::npos && op != "less" && op != "greater";
  return {op, dtypes, forward, {}, {}, keeps_dtype ? std::optional(chosen) : std::nullopt};
}

// The guide wants the condition in int8, with the shape and layout of x, and never broadcast.
void where(Planner& planner) {
  const Value given = at_rank(planner, planner.input(0));
  const Value if_true = at_rank(planner, planner.input(1));
  const Value result = at_rank(planner, planner.result());
  const Shape& shape = given.array.shape;
  if (shape != if_true.array.shape || shape != result.array.shape) throw NoPrimitive();
  Value as_bytes = if_true;
  as_bytes.array.dtype = OC_INT8;
  const Buffer condition = planner.read(given, planner.layout_for(as_bytes));
  const Buffer x = planner.read(if_true);
  const Buffer y = planner.read(at_rank(planner, planner.input(2)));
  const Buffer z = planner.write(result);
  planner.add(
      planner.describe.select({condition.layout, x.layout, y.layout, z.layout}),
      {{DNNL_ARG_SRC_0, x}, {DNNL_ARG_SRC_1, y}, {DNNL_ARG_SRC_2, condition}, {DNNL_ARG_DST, z}});
}

const Recipes kRecipes{
    binary("add", algorithm::binary_add, kOneDnnFloats),
    binary("sub", algorithm::binary_sub, kOneDnnFloats),
    binary("mul", algorithm::binary_mul, kOneDnnFloats),
    binary("div", algorithm::binary_div, kOneDnnFloats),
    binary("maximum", algorithm::binary_max, kOneDnnDTypes),
    binary("minimum", algorithm::binary_min, kOneDnnDTypes),
    binary("equal", algorithm::binary_eq, kOneDnnDTypes),
    binary("not_equal", algorithm::binary_ne, kOneDnnDTypes),
    binary("less", algorithm::binary_lt, kOneDnnDTypes),
    binary("less_equal", algorithm::binary_le, kOneDnnDTypes),
    binary("greater", algorithm::binary_gt, kOneDnnDTypes),
    binary("greater_equal", algorithm::binary_ge, kOneDnnDTypes),
    binary("logical_and", algorithm::binary_min, kOneDnnBool),
    binary("logical_or", algorithm::binary_max, kOneDnnBool),
    binary("logical_xor", algorithm::binary_ne, kOneDnnBool),
    {"where", kOneDnnDTypes, where, {}},
};

}  // namespace
}  // namespace opconform::cpu::binary_recipes
