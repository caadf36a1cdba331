// The binary primitive, which has no backward form.
#include "devices/cpu/recipes/recipes.hpp"

namespace opconform::cpu {
namespace {

using dnnl::algorithm;

// The result, and the inputs at its rank.
class Operands {
 public:
  explicit Operands(Planner& planner) : planner_(planner), result_(planner.result().padded_to(1)) {}

  Buffer read(size_t index) const {
    const Value input = planner_.input(index).padded_to(result_.array.rank());
    return planner_.read(input, layout_for(input));
  }

  Buffer write() const { return planner_.write(result_, layout_for(result_)); }

 private:
  // The kernels for 8-bit results can ignore the result's strides, so those get dense tensors.
  api::Layout layout_for(const Value& value) const {
    if (OC_DTYPE_BYTES(result_.array.dtype) > 1) return planner_.layout_for(value);
    return dense_layout(value.array.dtype, value.array.shape);
  }

  Planner& planner_;
  Value result_;
};

OpRecipes binary(std::string_view op, algorithm chosen, kernels::DTypes dtypes) {
  const auto forward = [chosen](Planner& planner) {
    const Operands operands(planner);
    const Buffer x = operands.read(0);
    const Buffer y = operands.read(1);
    const Buffer z = operands.write();
    planner.add(planner.describe.binary(chosen, x.layout, y.layout, z.layout),
                {{DNNL_ARG_SRC_0, x}, {DNNL_ARG_SRC_1, y}, {DNNL_ARG_DST, z}});
  };
  return {op, dtypes, forward, {}};
}

// oneDNN wants the condition in int8.
void where(Planner& planner) {
  const Operands operands(planner);
  const Value given = planner.input(0).padded_to(planner.result().padded_to(1).array.rank());
  const Buffer condition = planner.read(given, dense_layout(OC_INT8, given.array.shape));
  const Buffer x = operands.read(1);
  const Buffer y = operands.read(2);
  const Buffer z = operands.write();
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
}  // namespace opconform::cpu
