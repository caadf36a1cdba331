// The eltwise and prelu primitives, which have one layout for all their data.
#include <limits>

#include "devices/cpu/recipes/recipes.hpp"

namespace opconform::cpu::eltwise_recipes {
namespace {

using dnnl::algorithm;
using ChooseEltwise = std::function<api::Eltwise(const Call&)>;

constexpr api::Eltwise kSilu{algorithm::eltwise_swish, 1};

// The reference kernel is right for ranks 2 to 5 only, though it accepts others.
Value with_safe_rank(const Value& value) {
  if (value.array.rank() <= kHighestImageRank) return value.padded_to(2);
  if (!value.array.is_dense()) throw NoPrimitive();
  return value.with(value.array.reshaped({1, value.array.size()}));
}

Recipe forward_of(const ChooseEltwise& choose) {
  return [choose](Planner& planner) {
    const Buffer x = planner.read(with_safe_rank(planner.input(0)));
    planner.add(planner.describe.eltwise(choose(planner.call), x.layout),
                {{DNNL_ARG_SRC, x},
                 {DNNL_ARG_DST, planner.write(with_safe_rank(planner.result()), x.layout)}});
  };
}

Recipe backward_of(const ChooseEltwise& choose) {
  return [choose](Planner& planner) {
    const Buffer x = planner.read(with_safe_rank(planner.input(0)));
    planner.add(planner.describe.eltwise_backward(choose(planner.call), x.layout),
                {{DNNL_ARG_SRC, x},
                 {DNNL_ARG_DIFF_DST, planner.read(with_safe_rank(planner.cotangent()), x.layout)},
                 {DNNL_ARG_DIFF_SRC, planner.write(with_safe_rank(planner.result()), x.layout)}});
  };
}

OpRecipes eltwise(std::string_view op, const ChooseEltwise& choose,
                  kernels::DTypes dtypes = kOneDnnFloats) {
  return {op, dtypes, forward_of(choose), backward_of(choose), choose};
}

ChooseEltwise always(api::Eltwise function) {
  return [function](const Call&) { return function; };
}

ChooseEltwise with_alpha(algorithm chosen, const char* attribute) {
  return [=](const Call& call) {
    return api::Eltwise{chosen, static_cast<float>(call.attribute(attribute).real())};
  };
}

api::Eltwise gelu(const Call& call) {
  const bool approximate = call.attribute("approximate").text() == "tanh";
  return {approximate ? algorithm::eltwise_gelu_tanh : algorithm::eltwise_gelu_erf};
}

api::Eltwise clip(const Call& call) {
  const auto bound = [&](const char* name, float absent) {
    const Attribute given = call.attribute(name);
    return given.is_null() ? absent : static_cast<float>(given.real());
  };
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  return {algorithm::eltwise_clip_v2, bound("min", -kInfinity), bound("max", kInfinity)};
}

void swiglu(Planner& planner) {
  const Buffer gate = planner.read(with_safe_rank(planner.input(0)));
  PostOps then;
  then.append(algorithm::binary_mul, planner.read(with_safe_rank(planner.input(1)), gate.layout));
  planner.add(
      planner.describe.eltwise(kSilu, gate.layout, then.chain),
      then.with({{DNNL_ARG_SRC, gate},
                 {DNNL_ARG_DST, planner.write(with_safe_rank(planner.result()), gate.layout)}}));
}

// oneDNN broadcasts weights of the data's rank. The guide allows up to three spatial axes.
void prelu(Planner& planner) {
  const Value input = planner.input(0).padded_to(2);
  const oc_dtype dtype = input.array.dtype;
  const bool folds = input.array.rank() > kHighestImageRank;
  const Shape shape = folds ? with_one_spatial_axis(input.array.shape) : input.array.shape;
  const api::Layout data = folds ? dense_layout(dtype, shape) : planner.layout_for(input);
  Shape slopes(shape.size(), 1);
  slopes[1] = planner.input(1).array.size();
  const Buffer x = planner.read_reshaped(input, shape, data);
  const Buffer weight =
      planner.read_reshaped(planner.input(1), slopes, dense_layout(dtype, slopes));
  if (!planner.call.is_backward()) {
    const Buffer y = planner.write_reshaped(planner.result().padded_to(2), shape, data);
    return planner.add(planner.describe.prelu(data, weight.layout),
                       {{DNNL_ARG_SRC, x}, {DNNL_ARG_WEIGHTS, weight}, {DNNL_ARG_DST, y}});
  }
  const Buffer g = planner.read_reshaped(planner.cotangent().padded_to(2), shape, data);
  planner.add(planner.describe.prelu_backward(data, weight.layout),
              {{DNNL_ARG_SRC, x},
               {DNNL_ARG_WEIGHTS, weight},
               {DNNL_ARG_DIFF_DST, g},
               {DNNL_ARG_DIFF_SRC, planner.write_gradient(0, shape, data)},
               {DNNL_ARG_DIFF_WEIGHTS, planner.write_gradient(1, slopes, weight.layout)}});
}

const Recipes kRecipes{
    eltwise("abs", always({algorithm::eltwise_abs})),
    eltwise("neg", always(api::times(-1))),
    eltwise("square", always({algorithm::eltwise_square})),
    eltwise("sqrt", always({algorithm::eltwise_sqrt})),
    eltwise("reciprocal", always(api::kReciprocal)),
    eltwise("exp", always({algorithm::eltwise_exp})),
    eltwise("log", always({algorithm::eltwise_log})),
    eltwise("tanh", always({algorithm::eltwise_tanh})),
    {"round", kOneDnnFloats, forward_of(always({algorithm::eltwise_round})), {}},
    eltwise("relu", always({algorithm::eltwise_relu}), kOneDnnNumbers),
    eltwise("leaky_relu", with_alpha(algorithm::eltwise_relu, "slope")),
    eltwise("elu", with_alpha(algorithm::eltwise_elu, "alpha")),
    eltwise("gelu", gelu),
    eltwise("sigmoid", always({algorithm::eltwise_logistic})),
    eltwise("log_sigmoid", always(api::log_sigmoid())),
    eltwise("silu", always(kSilu)),
    eltwise("softplus", always({algorithm::eltwise_soft_relu, 1})),
    eltwise("mish", always({algorithm::eltwise_mish})),
    eltwise("hardsigmoid", always(api::hard_sigmoid())),
    eltwise("hardswish", always({algorithm::eltwise_hardswish, 1.0F / 6, 0.5F})),
    eltwise("clip", clip, kOneDnnNumbers),
    {"swiglu", kOneDnnFloats, swiglu, {}},
    {"prelu", kOneDnnFloats, prelu, prelu},
};

}  // namespace
}  // namespace opconform::cpu::eltwise_recipes
