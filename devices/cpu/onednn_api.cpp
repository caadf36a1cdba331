#include "devices/cpu/onednn_api.hpp"

#include <string_view>
#include <tuple>

#include "devices/cpu/versions.hpp"

namespace opconform::cpu::api {
namespace {

using dnnl::algorithm;
using dnnl::prop_kind;
using version::if_result_layout;

constexpr prop_kind kTraining = prop_kind::forward_training;

// A backward primitive is described with a forward one as its hint.
prop_kind forward_kind(prop_kind kind) { return is_forward(kind) ? kind : kTraining; }

// Spreads the tuples among the arguments.
template <class Function, class... Arguments>
auto spread(Function function, const Arguments&... arguments) {
  const auto as_tuple = []<class T>(const T& argument) {
    if constexpr (requires { std::tuple_size<T>::value; }) {
      return argument;
    } else {
      return std::tie(argument);
    }
  };
  return std::apply(function, std::tuple_cat(as_tuple(arguments)...));
}

template <class Kind, class... Arguments>
auto fused(const dnnl::engine& engine, const dnnl::post_ops& then, const Arguments&... arguments) {
  dnnl::primitive_attr attributes;
  attributes.set_post_ops(then);
  return spread(
      [&](const auto&... all) { return version::forward<Kind>(engine, attributes, all...); },
      arguments...);
}

template <class Kind, class... Arguments>
auto forward(const dnnl::engine& engine, const Arguments&... arguments) {
  return fused<Kind>(engine, {}, arguments...);
}

template <class Kind, class Hint, class... Arguments>
auto backward(const dnnl::engine& engine, const Hint& hint, const Arguments&... arguments) {
  return spread([&](const auto&... all) { return version::backward<Kind>(engine, hint, all...); },
                arguments...);
}

auto eltwise_of(const dnnl::engine& engine, Eltwise function, const Layout& data,
                const dnnl::post_ops& then) {
  return fused<dnnl::eltwise_forward>(engine, then, kTraining, function.algorithm, data,
                                      if_result_layout(data), function.alpha, function.beta);
}

auto prelu_of(const dnnl::engine& engine, const Layout& data, const Layout& weights) {
  return forward<dnnl::prelu_forward>(engine, kTraining, data, weights, if_result_layout(data));
}

template <class Forward, class BackwardData, class BackwardWeights>
Primitive convolution_of(const dnnl::engine& engine, prop_kind kind, algorithm direct,
                         const Convolution& c) {
  const auto window =
      std::tie(c.sliding.strides, c.sliding.dilations, c.sliding.before, c.sliding.after);
  auto hint = fused<Forward>(engine, c.then, forward_kind(kind), direct, c.source, c.weights,
                             c.bias, c.result, window);
  if (is_forward(kind)) return hint;
  if (kind == prop_kind::backward_data) {
    return backward<BackwardData>(engine, hint, direct, c.source, c.weights, c.result, window);
  }
  auto gradient = backward<BackwardWeights>(engine, hint, direct, c.source, c.weights, c.bias,
                                            c.result, window);
  const bool uses_amx =
      std::string_view(gradient.impl_info_str()).find("amx") != std::string_view::npos;
  if (version::kAvoidsAmxWeightGradients && uses_amx) version::lacks("a sound AMX kernel");
  return gradient;
}

template <class Forward, class Backward, class... Rest>
Primitive normalization_of(const dnnl::engine& engine, prop_kind kind, const Layout& data,
                           const Rest&... rest) {
  auto hint = forward<Forward>(engine, forward_kind(kind), data, if_result_layout(data), rest...);
  if (is_forward(kind)) return hint;
  return backward<Backward>(engine, hint, kind, data, if_result_layout(data), data, rest...);
}

}  // namespace

std::vector<Isa> instruction_sets() {
  using dnnl::cpu_isa;
  return {{"sse41", cpu_isa::sse41},
          {"avx", cpu_isa::avx},
          {"avx2", cpu_isa::avx2},
          {"avx2_vnni", cpu_isa::avx2_vnni},
          {"avx512_core", cpu_isa::avx512_core},
          {"avx512_core_vnni", cpu_isa::avx512_core_vnni},
          {"avx512_core_bf16", cpu_isa::avx512_core_bf16},
          {"avx512_core_amx", cpu_isa::avx512_core_amx},
          {"all", version::kEveryIsa}};
}

Eltwise log_sigmoid() { return version::kLogSigmoid; }
Eltwise hard_sigmoid() { return version::kHardSigmoid; }
void append(dnnl::post_ops& chain, Eltwise function) { version::append(chain, function); }
int scale_argument() { return version::kReorderScale; }

Primitive Primitives::reorder(const Layout& source, const Layout& result,
                              const Quantization& quantization) const {
  dnnl::primitive_attr attributes;
  if (quantization.scale) version::expect_reorder_scale(attributes);
  if (quantization.source_zero_point) version::expect_zero_point(attributes, DNNL_ARG_FROM);
  if (quantization.result_zero_point) version::expect_zero_point(attributes, DNNL_ARG_TO);
  return dnnl::reorder::primitive_desc(engine_, source, engine_, result, attributes);
}

Primitive Primitives::concat(int axis, const std::vector<Layout>& sources,
                             const Layout& result) const {
  return version::concat(engine_, axis, sources, result);
}

Primitive Primitives::eltwise(Eltwise function, const Layout& data,
                              const dnnl::post_ops& then) const {
  return eltwise_of(engine_, function, data, then);
}

Primitive Primitives::eltwise_backward(Eltwise function, const Layout& data) const {
  return backward<dnnl::eltwise_backward>(engine_, eltwise_of(engine_, function, data, {}),
                                          function.algorithm, data, if_result_layout(data), data,
                                          function.alpha, function.beta);
}

Primitive Primitives::prelu(const Layout& data, const Layout& weights) const {
  return prelu_of(engine_, data, weights);
}

Primitive Primitives::prelu_backward(const Layout& data, const Layout& weights) const {
  return backward<dnnl::prelu_backward>(engine_, prelu_of(engine_, data, weights), data, weights,
                                        data, weights, if_result_layout(data));
}

Primitive Primitives::binary(algorithm algorithm, const Layout& x, const Layout& y,
                             const Layout& result, const dnnl::post_ops& then) const {
  return fused<dnnl::binary>(engine_, then, algorithm, x, y, result);
}

Primitive Primitives::select(const Selection& operands) const {
  return version::select(engine_, operands);
}

Primitive Primitives::reduction(algorithm algorithm, const Layout& source, const Layout& result,
                                float order) const {
  return forward<dnnl::reduction>(engine_, algorithm, source, result, order, 0.0F);
}

Primitive Primitives::matmul(const Layout& left, const Layout& right, const Layout& result,
                             const dnnl::post_ops& then) const {
  return fused<dnnl::matmul>(engine_, then, left, right, result);
}

Primitive Primitives::convolution(prop_kind kind, const Convolution& operands) const {
  if (operands.transposed) {
    return convolution_of<dnnl::deconvolution_forward, dnnl::deconvolution_backward_data,
                          dnnl::deconvolution_backward_weights>(
        engine_, kind, algorithm::deconvolution_direct, operands);
  }
  return convolution_of<dnnl::convolution_forward, dnnl::convolution_backward_data,
                        dnnl::convolution_backward_weights>(
      engine_, kind, algorithm::convolution_direct, operands);
}

Primitive Primitives::pooling(prop_kind kind, const Pooling& operands) const {
  const Sliding& s = operands.sliding;
  const auto arguments = std::tie(operands.algorithm, operands.source, operands.result, s.strides,
                                  s.kernel, s.dilations, s.before, s.after);
  auto hint = forward<version::PoolingForward>(engine_, forward_kind(kind), arguments);
  if (is_forward(kind)) return hint;
  return backward<version::PoolingBackward>(engine_, hint, arguments);
}

Primitive Primitives::resampling(prop_kind kind, algorithm algorithm, const Layout& source,
                                 const Layout& result) const {
  auto hint =
      forward<dnnl::resampling_forward>(engine_, forward_kind(kind), algorithm, source, result);
  if (is_forward(kind)) return hint;
  return backward<dnnl::resampling_backward>(engine_, hint, algorithm, source, result);
}

Primitive Primitives::softmax(prop_kind kind, algorithm algorithm, int axis,
                              const Layout& data) const {
  auto hint =
      forward<version::SoftmaxForward>(engine_, forward_kind(kind), algorithm, data, data, axis);
  if (is_forward(kind)) return hint;
  return backward<version::SoftmaxBackward>(engine_, hint, algorithm, data, data, data, axis);
}

Primitive Primitives::normalization(prop_kind kind, const Normalization& operands) const {
  using Kind = Normalization::Kind;
  const Normalization& n = operands;
  if (n.kind == Kind::kGroup) return version::group_norm(engine_, kind, n);
  if (n.kind == Kind::kBatch) {
    return normalization_of<dnnl::batch_normalization_forward, dnnl::batch_normalization_backward>(
        engine_, kind, n.data, n.epsilon, n.flags);
  }
  return normalization_of<dnnl::layer_normalization_forward, dnnl::layer_normalization_backward>(
      engine_, kind, n.data, n.statistics, n.epsilon,
      n.kind == Kind::kRms ? n.flags | version::rms_norm() : n.flags);
}

}  // namespace opconform::cpu::api
