// Ops that carry state from call to call, put together as llama.cpp's models do it.
#include <cmath>
#include <numeric>

#include "claims.hpp"

namespace ggml_device {
namespace {

Node state_or_zeros(Graph& g, size_t input, const Shape& shape) {
  if (g.call.has_input(input)) return g.dense(input);
  return g.constant(GGML_TYPE_F32, shape, std::vector<float>(product(shape)));
}

Node transposed(Graph& g, Node node) { return ggml_cont(g, ggml_transpose(g, node)); }

Outputs causal_conv1d(Graph& g) {
  const Shape x = g.shape(0);
  const Shape state{x[0], x[1], g.shape(1)[1] - 1};
  Node samples = g.dense(0);
  if (state[2] > 0) samples = ggml_concat(g, state_or_zeros(g, 3, state), samples, 0);
  Node y = ggml_ssm_conv(g, samples, g.dense(1));
  if (g.call.has_input(2)) y = ggml_add(g, y, g.dense(2));
  if (g.attribute("silu").flag()) y = ggml_silu(g, y);
  Node last = ggml_view_3d(g, samples, state[2], x[1], x[0], samples->nb[1], samples->nb[2],
                           x[2] * samples->nb[0]);
  return {{ggml_transpose(g, y), x}, {last, state}};
}

// Each channel is a head of width 1. The result has all the outputs, and then the final state.
Outputs selective_scan(Graph& g) {
  const Shape shape = g.shape(0);
  const int64_t batch = shape[0], channels = shape[1], length = shape[2], states = g.shape(2)[1];
  const auto by_step = [&](size_t input) { return transposed(g, g.dense(input)); };
  const auto one_group = [&](size_t input) {
    return g.reshaped(by_step(input), {batch, length, 1, states});
  };
  const Shape state{batch, channels, states};
  std::vector<int32_t> sequences(batch);
  std::iota(sequences.begin(), sequences.end(), 0);
  Node x = by_step(0);
  Node dt = g.call.has_input(7) ? ggml_add(g, by_step(1), g.dense(7)) : by_step(1);
  Node both =
      ggml_ssm_scan(g, g.reshaped(state_or_zeros(g, 8, state), {batch, channels, 1, states}),
                    g.reshaped(x, {batch, length, channels, 1}), dt, g.dense(2), one_group(3),
                    one_group(4), g.constant(sequences));
  Node y = g.part(both, 0, {batch, length, channels});
  if (g.call.has_input(5)) y = ggml_add(g, y, ggml_mul(g, x, g.dense(5)));
  if (g.call.has_input(6)) y = ggml_swiglu_split(g, by_step(6), y);
  return {{ggml_transpose(g, y), shape}, {g.part(both, product(shape), state), state}};
}

// ggml's state is square and transposed, so the narrower of keys and values gets zeros.
Outputs gated_delta_rule(Graph& g) {
  const Shape v = g.shape(2);
  const int64_t batch = v[0], length = v[1], heads = v[2], keys = g.shape(0)[3];
  const int64_t side = std::max(keys, v[3]);
  if (side > 1024) throw opconform::Unsupported("a square state would be too large");
  const auto widened = [&](size_t input) {
    Node node = g.dense(input);
    return ggml_pad(g, node, side - node->ne[0], 0, 0, 0);
  };
  const auto gate = [&](size_t input) {
    return g.reshaped(g.dense(input), {batch, length, heads, 1});
  };
  const Shape state{batch, heads, keys, v[3]};
  Node start =
      ggml_pad(g, transposed(g, state_or_zeros(g, 5, state)), side - keys, side - v[3], 0, 0);
  Node both = ggml_gated_delta_net(g, widened(0), widened(1), widened(2), gate(3), gate(4),
                                   g.reshaped(start, {batch, 1, heads * side * side}));
  // The kernel divides by the root of its width.
  const opconform::Attribute scale = g.attribute("scale");
  const double factor = std::sqrt(side) * (scale.is_null() ? 1 / std::sqrt(keys) : scale.real());
  Node y = ggml_scale(g, g.part(both, 0, {batch, length, heads, side}), static_cast<float>(factor));
  Node end = g.part(both, batch * length * heads * side, {batch, heads, side, side});
  const auto cropped = [&](Node node, int64_t rows, int64_t columns) {
    return ggml_view_4d(g, node, columns, rows, node->ne[2], node->ne[3], node->nb[1], node->nb[2],
                        node->nb[3], 0);
  };
  return {{cropped(y, heads, v[3]), v}, {ggml_transpose(g, cropped(end, v[3], keys)), state}};
}

// ggml skips no slot, and stores only from float32, to which ggml_get_rows converts.
Outputs cache_write(Graph& g) {
  std::vector<int32_t> tokens, slots;
  int32_t token = 0;
  for (const int32_t slot : g.indices(4)) {
    if (slot >= 0) {
      tokens.push_back(token);
      slots.push_back(slot);
    }
    ++token;
  }
  Outputs caches;
  for (const size_t input : {0, 1}) {
    const Shape shape = g.shape(input + 2);
    const int64_t width = product(shape, 2);
    Node cache = g.reshaped(ggml_cont(g, g.view(input + 2)), {product(shape, 0, 2), width});
    if (!slots.empty()) {
      Node rows = ggml_get_rows(g, g.reshaped(g.dense(input), {token, width}), g.constant(tokens));
      cache = ggml_set_rows(g, cache, rows, g.constant(slots));
    }
    caches.push_back({cache, shape});
  }
  return caches;
}

// The step overwrites the weight and both moments, which it expects to be dense.
Outputs adamw_step(Graph& g) {
  const auto number = [&](const char* name) { return g.attribute(name).real(); };
  const auto correction = [&](const char* beta) {
    return 1 / (1 - std::pow(number(beta), number("step")));
  };
  const std::vector<double> settings{
      number("learning_rate"), number("beta1"),     number("beta2"),    number("epsilon"),
      number("weight_decay"),  correction("beta1"), correction("beta2")};
  Node weight = ggml_cont(g, g.view(0));
  weight->flags |= GGML_TENSOR_FLAG_PARAM;
  Node first = ggml_cont(g, g.view(2));
  Node second = ggml_cont(g, g.view(3));
  Node step = ggml_opt_step_adamw(
      g, weight, g.dense(1), first, second,
      g.constant(GGML_TYPE_F32, {7}, std::vector<float>(settings.begin(), settings.end())));
  return {{step, g.shape(0)}, {first, g.shape(0)}, {second, g.shape(0)}};
}

}  // namespace

void claim_state(const Claims& claims) {
  claims.forward("causal_conv1d", kFloat32, causal_conv1d);
  opconform::Claim& scan = claims.forward("selective_scan", kFloat32, selective_scan);
  scan.attribute_values = "softplus=true";
  scan.absolute_error = kSoftplusError;
  claims.forward("gated_delta_rule", kFloat32, gated_delta_rule).attribute_values =
      "normalize=false";
  claims.forward("cache_write", kFloats, cache_write);
  claims.forward("adamw_step", kFloat32, adamw_step);
}

}  // namespace ggml_device
