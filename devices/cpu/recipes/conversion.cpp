// Casts and quantisation, mostly by the reorder primitive.
#include "devices/cpu/recipes/recipes.hpp"
#include "devices/kernels/shapes.hpp"

namespace opconform::cpu::conversion_recipes {
namespace {

using dnnl::algorithm;

// The guide rules out reorders between bfloat16, float16 and int32 on a CPU.
void require_reorder(oc_dtype source, oc_dtype target) {
  constexpr kernels::DTypes kUnpaired = kernels::kHalves | kernels::DTypes{OC_INT32};
  if (source != target && kUnpaired.contains(source) && kUnpaired.contains(target))
    throw NoPrimitive();
}

// A reorder to integers rounds and saturates, where a cast truncates and wraps.
void cast(Planner& planner) {
  const Value result = planner.result();
  if (!kOneDnnFloats.contains(result.array.dtype)) throw NoPrimitive();
  require_reorder(planner.source().array.dtype, result.array.dtype);
  planner.add_reorder(planner.in_place(planner.source()), planner.in_place(result));
}

bool is_per_axis(const Call& call) { return call.input(1).rank() > 0; }

// A temporary for the data as whole multiples of the scale.
Buffer steps_in(const Planner& planner, oc_dtype dtype) {
  return planner.temporary(dense_layout(dtype, planner.call.input(0).shape()));
}

Buffer read_number(Planner& planner, size_t input, oc_dtype dtype) {
  return planner.read(planner.input(input).padded_to(1), dense_layout(dtype, {1}));
}

// As float32, broadcastable against the data.
Buffer read_along_axis(Planner& planner, size_t input) {
  Value value = planner.input(input).padded_to(kernels::axis_of(planner.call) + 1);
  while (value.array.rank() < planner.call.input(0).rank()) {
    value.array = value.array.unsqueezed(value.array.rank());
  }
  return planner.read(value, dense_layout(OC_FLOAT32, value.array.shape));
}

// target = source combined with the scales or zero points. A reorder has only one zero point.
void combine(Planner& planner, const Buffer& target, const Buffer& source, algorithm chosen,
             size_t input, const dnnl::post_ops& then = {}) {
  const Buffer operand = read_along_axis(planner, input);
  planner.add(planner.describe.binary(chosen, source.layout, operand.layout, target.layout, then),
              {{DNNL_ARG_SRC_0, source}, {DNNL_ARG_SRC_1, operand}, {DNNL_ARG_DST, target}});
}

void quantize_along_axis(Planner& planner) {
  const Buffer steps = steps_in(planner, OC_FLOAT32);
  dnnl::post_ops rounded;
  api::append(rounded, {algorithm::eltwise_round});
  combine(planner, steps, planner.read(planner.input(0)), algorithm::binary_div, 1, rounded);
  combine(planner, planner.write(planner.result()), steps, algorithm::binary_add, 2);
}

void dequantize_along_axis(Planner& planner) {
  const Buffer steps = steps_in(planner, OC_FLOAT32);
  combine(planner, steps, planner.read(planner.input(0)), algorithm::binary_sub, 2);
  combine(planner, planner.write(planner.result()), steps, algorithm::binary_mul, 1);
}

// One reorder would add the zero point before it rounds, which rounds ties differently. So one
// scales and rounds, and another shifts and saturates.
void quantize(Planner& planner) {
  if (is_per_axis(planner.call)) return quantize_along_axis(planner);
  require_reorder(planner.input(0).array.dtype, OC_INT32);
  const Buffer x = planner.read(planner.input(0));
  const Buffer steps = steps_in(planner, OC_INT32);
  const Buffer y = planner.write(planner.result());
  const Buffer scale = planner.computed(api::kReciprocal, read_number(planner, 1, OC_FLOAT32));
  planner.add(planner.describe.reorder(x.layout, steps.layout, {.scale = true}),
              {{DNNL_ARG_FROM, x}, {api::scale_argument(), scale}, {DNNL_ARG_TO, steps}});
  planner.add(planner.describe.reorder(steps.layout, y.layout, {.result_zero_point = true}),
              {{DNNL_ARG_FROM, steps},
               {DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_TO, read_number(planner, 2, OC_INT32)},
               {DNNL_ARG_TO, y}});
}

void dequantize(Planner& planner) {
  if (is_per_axis(planner.call)) return dequantize_along_axis(planner);
  const Buffer x = planner.read(planner.input(0));
  const Buffer y = planner.write(planner.result());
  planner.add(
      planner.describe.reorder(x.layout, y.layout, {.scale = true, .source_zero_point = true}),
      {{DNNL_ARG_FROM, x},
       {api::scale_argument(), read_number(planner, 1, OC_FLOAT32)},
       {DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_FROM, read_number(planner, 2, OC_INT32)},
       {DNNL_ARG_TO, y}});
}

const Recipes kRecipes{
    {"cast", kOneDnnDTypes, cast, cast},
    {"quantize", kOneDnnFloats, quantize, {}},
    {"dequantize", kOneDnnBytes, dequantize, {}},
};

}  // namespace
}  // namespace opconform::cpu::conversion_recipes
