// The reorder primitive, where it changes the dtype.
#include "devices/cpu/recipes/recipes.hpp"
#include "devices/kernels/shapes.hpp"

namespace opconform::cpu {
namespace {

// A reorder to integers rounds and saturates, where a cast truncates and wraps.
void cast(Planner& planner) {
  const Value result = planner.result();
  if (!kOneDnnFloats.contains(result.array.dtype)) throw NoPrimitive();
  planner.add_reorder(planner.in_place(planner.source()), planner.in_place(result));
}

int mask_of(const Call& call) {
  return call.input(1).rank() == 0 ? 0 : 1 << kernels::axis_of(call);
}

Buffer read_as(Planner& planner, size_t input, oc_dtype dtype) {
  const Value vector = planner.input(input).padded_to(1);
  return planner.read(vector, dense_layout(dtype, vector.array.shape));
}

// A reorder would add the zero point before it rounds, which sends ties another way, so it takes
// two: one that scales and rounds, and one that shifts and saturates.
void quantize(Planner& planner) {
  const int mask = mask_of(planner.call);
  const Buffer x = planner.read(planner.input(0));
  const Buffer steps = planner.temporary(dense_layout(OC_INT32, planner.call.input(0).shape()));
  const Buffer y = planner.write(planner.result());
  const Buffer scales = planner.computed(api::kReciprocal, read_as(planner, 1, OC_FLOAT32));
  planner.add(planner.describe.reorder(x.layout, steps.layout, {mask, {}, {}}),
              {{DNNL_ARG_FROM, x}, {api::scales_argument(), scales}, {DNNL_ARG_TO, steps}});
  planner.add(planner.describe.reorder(steps.layout, y.layout, {{}, {}, mask}),
              {{DNNL_ARG_FROM, steps},
               {DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_TO, read_as(planner, 2, OC_INT32)},
               {DNNL_ARG_TO, y}});
}

void dequantize(Planner& planner) {
  const int mask = mask_of(planner.call);
  const Buffer x = planner.read(planner.input(0));
  const Buffer y = planner.write(planner.result());
  planner.add(planner.describe.reorder(x.layout, y.layout, {mask, mask, {}}),
              {{DNNL_ARG_FROM, x},
               {api::scales_argument(), read_as(planner, 1, OC_FLOAT32)},
               {DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_FROM, read_as(planner, 2, OC_INT32)},
               {DNNL_ARG_TO, y}});
}

const Recipes kRecipes{
    {"cast", kOneDnnDTypes, cast, cast},
    {"quantize", kOneDnnFloats, quantize, {}},
    {"dequantize", kOneDnnNumbers, dequantize, {}},
};

}  // namespace
}  // namespace opconform::cpu
