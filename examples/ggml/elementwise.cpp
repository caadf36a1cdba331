#include <algorithm>
#include <cmath>

#include "claims.hpp"

namespace ggml_device {
namespace {

using Unary = Node (*)(ggml_context*, Node);
using Binary = Node (*)(ggml_context*, Node, Node);

Builder unary(Unary function) {
  return [=](Graph& g) { return Outputs{{function(g, g.rows(0)), g.shape(0)}}; };
}

// ggml broadcasts only the second operand, and only add and mul have a gradient if it does.
Builder binary(Binary function) {
  return [=](Graph& g) {
    Node x = g.rows(0);
    Node y = g.rows(1);
    Shape shape = shape_of(x, std::max(g.shape(0).size(), g.shape(1).size()));
    std::ranges::transform(shape, shape_of(y, shape.size()), shape.begin(), std::ranges::max);
    const auto repeated = [&](Node node) {
      if (ggml_nelements(node) == product(shape)) return node;
      return ggml_repeat(g, node, g.empty(node->type, shape));
    };
    if (g.call.is_backward() && (function == ggml_sub || function == ggml_div)) y = repeated(y);
    return Outputs{{function(g, repeated(x), y), shape}};
  };
}

Outputs leaky_relu(Graph& g) {
  const auto slope = static_cast<float>(g.attribute("slope").real());
  return {{ggml_leaky_relu(g, g.dense(0), slope, false), g.shape(0)}};
}

// ggml_clamp overwrites its operand.
Outputs clip(Graph& g) {
  const auto limit = [&](const char* name, float none) {
    return g.attribute(name).is_null() ? none : static_cast<float>(g.attribute(name).real());
  };
  Node copy = ggml_cont(g, g.view(0));
  return {{ggml_clamp(g, copy, limit("min", -INFINITY), limit("max", INFINITY)), g.shape(0)}};
}

Outputs cast(Graph& g) {
  const oc_dtype to = g.attribute("to").dtype();
  return {{ggml_cast(g, g.view(0), type_of(to)), g.shape(0), to}};
}

Outputs swiglu(Graph& g) { return {{ggml_swiglu_split(g, g.dense(0), g.dense(1)), g.shape(0)}}; }

}  // namespace

void claim_elementwise(const Claims& claims) {
  using Named = std::pair<const char*, Unary>;
  for (const auto& [op, function] : {Named{"abs", ggml_abs},
                                     {"neg", ggml_neg},
                                     {"square", ggml_sqr},
                                     {"sqrt", ggml_sqrt},
                                     {"log", ggml_log},
                                     {"sin", ggml_sin},
                                     {"cos", ggml_cos},
                                     {"exp", ggml_exp},
                                     {"relu", ggml_relu}})
    claims.both(op, kFloats, unary(function));
  for (const auto& [op, function] : {Named{"sign", ggml_sgn},
                                     {"tanh", ggml_tanh},
                                     {"floor", ggml_floor},
                                     {"ceil", ggml_ceil},
                                     {"round", ggml_round},
                                     {"trunc", ggml_trunc},
                                     {"sigmoid", ggml_sigmoid},
                                     {"hardsigmoid", ggml_hardsigmoid},
                                     {"hardswish", ggml_hardswish}})
    claims.forward(op, kFloats, unary(function));
  // exp(x) - 1, as it is written.
  opconform::Claim& expm1 = claims.forward("expm1", kFloats, unary(ggml_expm1));
  expm1.absolute_error = "expm1=1.2e-7";
  expm1.relaxations = "unsigned_zero";
  claims.backward("expm1", unary(ggml_expm1));
  claims.forward("softplus", kFloats, unary(ggml_softplus)).absolute_error = kSoftplusError;
  claims.backward("softplus", unary(ggml_softplus));
  claims.forward("elu", kFloats, unary(ggml_elu)).attribute_values = "alpha=1";
  claims.both("silu", kFloat32And16, unary(ggml_silu));
  claims.forward("gelu", kFloat32And16, unary(ggml_gelu_erf)).attribute_values = "approximate=none";
  claims.forward("gelu", "float16", unary(ggml_gelu)).attribute_values = "approximate=tanh";
  // float32 is looked up in the table of float16.
  opconform::Claim& gelu = claims.forward("gelu", kFloat32, unary(ggml_gelu));
  gelu.attribute_values = "approximate=tanh";
  gelu.ulp = "gelu=16384";
  gelu.absolute_error = "gelu=2e-4";
  claims.forward("leaky_relu", kFloat32And16, leaky_relu);
  claims.forward("clip", kFloat32And16, clip);
  claims.both("swiglu", kFloat32And16, swiglu);

  claims.both("add", kFloats, binary(ggml_add));
  claims.both("sub", kFloats, binary(ggml_sub));
  claims.both("mul", kFloats, binary(ggml_mul));
  claims.both("div", kFloats, binary(ggml_div));

  claims.forward("cast", kFloat32, cast).attribute_values = "to=float32,float16,bfloat16,int32";
  claims.forward("cast", "float16 bfloat16", cast).attribute_values = "to=float32,float16,bfloat16";
  claims.forward("cast", "int32", cast).attribute_values = "to=float32,int32";
}

}  // namespace ggml_device
