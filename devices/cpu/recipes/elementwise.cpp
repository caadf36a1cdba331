// The eltwise and binary primitives.
#include "devices/cpu/recipes/recipes.hpp"

namespace opconform::cpu {
namespace {

using dnnl::algorithm;
using ChooseEltwise = std::function<api::Eltwise(const Call&)>;

// Version 2.6's reference eltwise writes nothing for a 1-D tensor with gaps.
Value as_matrix(const Value& value) { return value.with(value.array.padded_to(2)); }

// An eltwise primitive has one layout for all its tensors.
OpRecipes eltwise(std::string_view op, const ChooseEltwise& choose,
                  kernels::DTypes dtypes = kOneDnnFloats) {
  const auto forward = [choose](Planner& planner) {
    const Buffer x = planner.read(as_matrix(planner.input(0)));
    planner.add(
        planner.describe.eltwise(choose(planner.call), x.layout),
        {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, planner.write(as_matrix(planner.result()), x.layout)}});
  };
  const auto backward = [choose](Planner& planner) {
    const Buffer x = planner.read(as_matrix(planner.input(0)));
    planner.add(planner.describe.eltwise_backward(choose(planner.call), x.layout),
                {{DNNL_ARG_SRC, x},
                 {DNNL_ARG_DIFF_DST, planner.read(as_matrix(planner.cotangent()), x.layout)},
                 {DNNL_ARG_DIFF_SRC, planner.write(as_matrix(planner.result()), x.layout)}});
  };
  return {op, dtypes, forward, backward};
}

ChooseEltwise always(algorithm chosen, float alpha = 0) {
  return [=](const Call&) { return api::Eltwise{chosen, alpha}; };
}

api::Eltwise gelu(const Call& call) {
  const bool approximate = call.attribute("approximate").text() == "tanh";
  return {approximate ? algorithm::eltwise_gelu_tanh : algorithm::eltwise_gelu_erf};
}

api::Eltwise elu(const Call& call) {
  return {algorithm::eltwise_elu, static_cast<float>(call.attribute("alpha").real())};
}

OpRecipes binary(std::string_view op, algorithm chosen, kernels::DTypes dtypes = kOneDnnFloats) {
  const auto forward = [chosen](Planner& planner) {
    const Value result = planner.result();
    // The kernels for 8-bit results can ignore the result's strides, so those get dense tensors.
    const auto layout = [&](const Value& value) {
      if (OC_DTYPE_BYTES(result.array.dtype) > 1) return planner.layout_for(value);
      return dense_layout(value.array.dtype, value.array.shape);
    };
    const auto read = [&](const Value& input) {
      const Value padded = input.with(input.array.padded_to(result.array.rank()));
      return planner.read(padded, layout(padded));
    };
    const Buffer x = read(planner.input(0));
    const Buffer y = read(planner.input(1));
    const Buffer z = planner.write(result, layout(result));
    planner.add(planner.describe.binary(chosen, x.layout, y.layout, z.layout),
                {{DNNL_ARG_SRC_0, x}, {DNNL_ARG_SRC_1, y}, {DNNL_ARG_DST, z}});
  };
  return {op, dtypes, forward, {}};
}

}  // namespace

std::vector<OpRecipes> elementwise_recipes() {
  return {
      eltwise("abs", always(algorithm::eltwise_abs)),
      eltwise("sqrt", always(algorithm::eltwise_sqrt)),
      eltwise("exp", always(algorithm::eltwise_exp)),
      eltwise("log", always(algorithm::eltwise_log)),
      eltwise("tanh", always(algorithm::eltwise_tanh)),
      eltwise("relu", always(algorithm::eltwise_relu), kOneDnnSelectable),
      eltwise("sigmoid", always(algorithm::eltwise_logistic)),
      eltwise("gelu", gelu),
      eltwise("elu", elu),
      eltwise("softplus", always(algorithm::eltwise_soft_relu, 1)),
      binary("add", algorithm::binary_add),
      binary("mul", algorithm::binary_mul),
      binary("div", algorithm::binary_div),
      binary("maximum", algorithm::binary_max, kOneDnnSelectable),
      binary("less", algorithm::binary_lt, kOneDnnSelectable),
  };
}

}  // namespace opconform::cpu
