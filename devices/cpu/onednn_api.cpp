#include "devices/cpu/onednn_api.hpp"

namespace opconform::cpu::api {
namespace {

using dnnl::algorithm;
using dnnl::prop_kind;

constexpr prop_kind kTraining = prop_kind::forward_training;

// Version 2 wraps a primitive's arguments in an operation descriptor, passes the engine last, and
// has one layout where version 3 has one each for source and result.
#if DNNL_VERSION_MAJOR < 3

constexpr dnnl::cpu_isa kEveryIsa = dnnl::cpu_isa::all;
using SoftmaxForward = dnnl::softmax_v2_forward;
using SoftmaxBackward = dnnl::softmax_v2_backward;

template <class Kind, class... Arguments>
auto forward(const dnnl::engine& engine, const Arguments&... arguments) {
  return typename Kind::primitive_desc(typename Kind::desc(arguments...), engine);
}

template <class Kind, class Hint, class... Arguments>
auto backward(const dnnl::engine& engine, const Hint& hint, const Arguments&... arguments) {
  return typename Kind::primitive_desc(typename Kind::desc(arguments...), engine, hint);
}

auto concat_of(const dnnl::engine& engine, int axis, const std::vector<Layout>& sources,
               const Layout& result) {
  return dnnl::concat::primitive_desc(result, axis, sources, engine);
}

auto eltwise_of(const dnnl::engine& engine, Eltwise function, const Layout& data) {
  return forward<dnnl::eltwise_forward>(engine, kTraining, function.algorithm, data, function.alpha,
                                        0.0F);
}

auto eltwise_backward_of(const dnnl::engine& engine, Eltwise function, const Layout& data) {
  return backward<dnnl::eltwise_backward>(engine, eltwise_of(engine, function, data),
                                          function.algorithm, data, data, function.alpha, 0.0F);
}

auto layer_norm_of(const dnnl::engine& engine, prop_kind kind, const Layout& data,
                   const Layout& statistics, float epsilon, dnnl::normalization_flags flags) {
  return forward<dnnl::layer_normalization_forward>(engine, kind, data, statistics, epsilon, flags);
}

template <class Hint, class... Rest>
auto layer_norm_backward_of(const dnnl::engine& engine, const Hint& hint, prop_kind kind,
                            const Layout& data, const Rest&... rest) {
  return backward<dnnl::layer_normalization_backward>(engine, hint, kind, data, data, rest...);
}

using PoolingForward = dnnl::pooling_v2_forward;
using PoolingBackward = dnnl::pooling_v2_backward;

#else

constexpr dnnl::cpu_isa kEveryIsa = dnnl::cpu_isa::isa_default;
using SoftmaxForward = dnnl::softmax_forward;
using SoftmaxBackward = dnnl::softmax_backward;

template <class Kind, class... Arguments>
auto forward(const dnnl::engine& engine, const Arguments&... arguments) {
  return typename Kind::primitive_desc(engine, arguments...);
}

template <class Kind, class Hint, class... Arguments>
auto backward(const dnnl::engine& engine, const Hint& hint, const Arguments&... arguments) {
  return typename Kind::primitive_desc(engine, arguments..., hint);
}

auto concat_of(const dnnl::engine& engine, int axis, const std::vector<Layout>& sources,
               const Layout& result) {
  return dnnl::concat::primitive_desc(engine, result, axis, sources);
}

auto eltwise_of(const dnnl::engine& engine, Eltwise function, const Layout& data) {
  return forward<dnnl::eltwise_forward>(engine, kTraining, function.algorithm, data, data,
                                        function.alpha, 0.0F);
}

auto eltwise_backward_of(const dnnl::engine& engine, Eltwise function, const Layout& data) {
  return backward<dnnl::eltwise_backward>(engine, eltwise_of(engine, function, data),
                                          function.algorithm, data, data, data, function.alpha,
                                          0.0F);
}

auto layer_norm_of(const dnnl::engine& engine, prop_kind kind, const Layout& data,
                   const Layout& statistics, float epsilon, dnnl::normalization_flags flags) {
  return forward<dnnl::layer_normalization_forward>(engine, kind, data, data, statistics, epsilon,
                                                    flags);
}

template <class Hint, class... Rest>
auto layer_norm_backward_of(const dnnl::engine& engine, const Hint& hint, prop_kind kind,
                            const Layout& data, const Rest&... rest) {
  return backward<dnnl::layer_normalization_backward>(engine, hint, kind, data, data, data,
                                                      rest...);
}

using PoolingForward = dnnl::pooling_forward;
using PoolingBackward = dnnl::pooling_backward;

#endif

auto convolution_of(const dnnl::engine& engine, const Convolution& c) {
  const Sliding& s = c.sliding;
  return forward<dnnl::convolution_forward>(engine, kTraining, algorithm::convolution_direct,
                                            c.source, c.weights, c.bias, c.result, s.strides,
                                            s.dilations, s.before, s.after);
}

auto max_pooling_of(const dnnl::engine& engine, prop_kind kind, const Layout& source,
                    const Layout& result, const Sliding& s) {
  return forward<PoolingForward>(engine, kind, algorithm::pooling_max, source, result, s.strides,
                                 s.kernel, s.dilations, s.before, s.after);
}

auto softmax_of(const dnnl::engine& engine, int axis, const Layout& data) {
  return forward<SoftmaxForward>(engine, kTraining, algorithm::softmax_accurate, data, data, axis);
}

}  // namespace

std::vector<Isa> instruction_sets() {
  using dnnl::cpu_isa;
  return {{"avx2", cpu_isa::avx2},
          {"sse41", cpu_isa::sse41},
          {"avx", cpu_isa::avx},
          {"avx2_vnni", cpu_isa::avx2_vnni},
          {"avx512_core", cpu_isa::avx512_core},
          {"avx512_core_vnni", cpu_isa::avx512_core_vnni},
          {"avx512_core_bf16", cpu_isa::avx512_core_bf16},
          {"avx512_core_amx", cpu_isa::avx512_core_amx},
          {"all", kEveryIsa}};
}

Primitive Primitives::reorder(const Layout& source, const Layout& result) const {
  return dnnl::reorder::primitive_desc(engine_, source, engine_, result);
}

Primitive Primitives::concat(int axis, const std::vector<Layout>& sources,
                             const Layout& result) const {
  return concat_of(engine_, axis, sources, result);
}

Primitive Primitives::eltwise(Eltwise function, const Layout& data) const {
  return eltwise_of(engine_, function, data);
}

Primitive Primitives::eltwise_backward(Eltwise function, const Layout& data) const {
  return eltwise_backward_of(engine_, function, data);
}

Primitive Primitives::binary(algorithm algorithm, const Layout& x, const Layout& y,
                             const Layout& result) const {
  return forward<dnnl::binary>(engine_, algorithm, x, y, result);
}

Primitive Primitives::reduction(algorithm algorithm, const Layout& source,
                                const Layout& result) const {
  return forward<dnnl::reduction>(engine_, algorithm, source, result, 0.0F, 0.0F);
}

Primitive Primitives::matmul(const Layout& left, const Layout& right, const Layout& result) const {
  return forward<dnnl::matmul>(engine_, left, right, result);
}

Primitive Primitives::convolution(const Convolution& operands) const {
  return convolution_of(engine_, operands);
}

Primitive Primitives::convolution_backward_data(const Convolution& operands) const {
  const Sliding& s = operands.sliding;
  return backward<dnnl::convolution_backward_data>(
      engine_, convolution_of(engine_, operands), algorithm::convolution_direct, operands.source,
      operands.weights, operands.result, s.strides, s.dilations, s.before, s.after);
}

Primitive Primitives::convolution_backward_weights(const Convolution& operands) const {
  const Sliding& s = operands.sliding;
  return backward<dnnl::convolution_backward_weights>(
      engine_, convolution_of(engine_, operands), algorithm::convolution_direct, operands.source,
      operands.weights, operands.bias, operands.result, s.strides, s.dilations, s.before, s.after);
}

Primitive Primitives::max_pooling(prop_kind kind, const Layout& source, const Layout& result,
                                  const Sliding& sliding) const {
  return max_pooling_of(engine_, kind, source, result, sliding);
}

Primitive Primitives::max_pooling_backward(const Layout& source, const Layout& result,
                                           const Sliding& sliding) const {
  return backward<PoolingBackward>(
      engine_, max_pooling_of(engine_, kTraining, source, result, sliding), algorithm::pooling_max,
      source, result, sliding.strides, sliding.kernel, sliding.dilations, sliding.before,
      sliding.after);
}

Primitive Primitives::softmax(int axis, const Layout& data) const {
  return softmax_of(engine_, axis, data);
}

Primitive Primitives::softmax_backward(int axis, const Layout& data) const {
  return backward<SoftmaxBackward>(engine_, softmax_of(engine_, axis, data),
                                   algorithm::softmax_accurate, data, data, data, axis);
}

Primitive Primitives::layer_norm(prop_kind kind, const Layout& data, const Layout& statistics,
                                 float epsilon, dnnl::normalization_flags flags) const {
  return layer_norm_of(engine_, kind, data, statistics, epsilon, flags);
}

Primitive Primitives::layer_norm_backward(const Layout& data, const Layout& statistics,
                                          float epsilon, dnnl::normalization_flags flags) const {
  const bool has_parameters = flags != dnnl::normalization_flags::none;
  return layer_norm_backward_of(engine_,
                                layer_norm_of(engine_, kTraining, data, statistics, epsilon, flags),
                                has_parameters ? prop_kind::backward : prop_kind::backward_data,
                                data, statistics, epsilon, flags);
}

}  // namespace opconform::cpu::api
