// The reduction and softmax primitives.
#include <cmath>

#include "devices/cpu/recipes/recipes.hpp"
#include "devices/kernels/shapes.hpp"

namespace opconform::cpu::rows_recipes {
namespace {

using dnnl::algorithm;
using dnnl::prop_kind;

void reduce(Planner& planner, algorithm chosen, float order) {
  const Shape kept = kernels::Reduction(planner.call, "axes").kept_shape;
  const Value result = planner.result();
  const Buffer x = planner.read(planner.input(0));
  const Buffer y = planner.write_reshaped(result, kept, dense_layout(result.array.dtype, kept));
  planner.add(planner.describe.reduction(chosen, x.layout, y.layout, order),
              {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}});
}

OpRecipes reduction(std::string_view op, algorithm chosen, kernels::DTypes dtypes) {
  return {op, dtypes, [chosen](Planner& planner) { reduce(planner, chosen, 0); }, {}};
}

void vector_norm(Planner& planner) {
  const double order = planner.call.attribute("ord").real();
  if (std::isinf(order)) throw NoPrimitive();
  reduce(planner, algorithm::reduction_norm_lp_sum, static_cast<float>(order));
}

OpRecipes softmax(std::string_view op, algorithm chosen) {
  const auto describe = [chosen](const Planner& planner, prop_kind kind, const Buffer& data) {
    return planner.describe.softmax(kind, chosen, kernels::axis_of(planner.call), data.layout);
  };
  const auto forward = [describe](Planner& planner) {
    const Buffer x = planner.read(planner.input(0));
    planner.add(describe(planner, prop_kind::forward_training, x),
                {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, planner.write(planner.result(), x.layout)}});
  };
  const auto backward = [describe](Planner& planner) {
    const Buffer y = planner.read(planner.output());
    planner.add(describe(planner, prop_kind::backward_data, y),
                {{DNNL_ARG_DST, y},
                 {DNNL_ARG_DIFF_DST, planner.read(planner.cotangent(), y.layout)},
                 {DNNL_ARG_DIFF_SRC, planner.write(planner.result(), y.layout)}});
  };
  return {op, kOneDnnFloats, forward, backward};
}

const Recipes kRecipes{
    reduction("sum", algorithm::reduction_sum, kOneDnnFloats),
    reduction("mean", algorithm::reduction_mean, kOneDnnFloats),
    reduction("prod", algorithm::reduction_mul, kOneDnnFloats),
    reduction("max", algorithm::reduction_max, kOneDnnDTypes),
    reduction("min", algorithm::reduction_min, kOneDnnDTypes),
    reduction("any", algorithm::reduction_max, kOneDnnBool),
    reduction("all", algorithm::reduction_min, kOneDnnBool),
    {"vector_norm", kOneDnnFloats, vector_norm, {}},
    softmax("softmax", algorithm::softmax_accurate),
    softmax("log_softmax", algorithm::softmax_log),
};

}  // namespace
}  // namespace opconform::cpu::rows_recipes
