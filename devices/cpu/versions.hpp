// All that differs between oneDNN 2.6 and 3.x. Only onednn_api.cpp includes it.
#pragma once

#include <tuple>
#include <utility>
#include <vector>

#include "devices/cpu/onednn_api.hpp"

#define OC_ONEDNN_SINCE(major, minor) \
  (DNNL_VERSION_MAJOR * 100 + DNNL_VERSION_MINOR >= (major)*100 + (minor))

namespace opconform::cpu::version {

using api::Eltwise;
using api::Layout;
using api::Primitive;
using dnnl::algorithm;
using Attributes = dnnl::primitive_attr;

[[noreturn]] inline void lacks(const char* feature) {
  throw dnnl::error(dnnl_unimplemented, feature);
}

#if OC_ONEDNN_SINCE(3, 0)

constexpr dnnl::cpu_isa kEveryIsa = dnnl::cpu_isa::isa_default;
constexpr Eltwise kLogSigmoid{algorithm::eltwise_soft_relu, -1};
constexpr Eltwise kHardSigmoid{algorithm::eltwise_hardsigmoid, 1.0F / 6, 0.5F};
constexpr int kReorderScale = DNNL_ARG_ATTR_SCALES | DNNL_ARG_FROM;
constexpr bool kAvoidsAmxWeightGradients = false;
using SoftmaxForward = dnnl::softmax_forward;
using SoftmaxBackward = dnnl::softmax_backward;
using PoolingForward = dnnl::pooling_forward;
using PoolingBackward = dnnl::pooling_backward;

// Version 2 has one layout where version 3 has one each for source and result.
inline std::tuple<Layout> if_result_layout(const Layout& layout) { return {layout}; }

template <class Kind, class... Arguments>
auto forward(const dnnl::engine& engine, const Attributes& attributes,
             const Arguments&... arguments) {
  return typename Kind::primitive_desc(engine, arguments..., attributes);
}

template <class Kind, class Hint, class... Arguments>
auto backward(const dnnl::engine& engine, const Hint& hint, const Arguments&... arguments) {
  return typename Kind::primitive_desc(engine, arguments..., hint);
}

inline Primitive concat(const dnnl::engine& engine, int axis, const std::vector<Layout>& sources,
                        const Layout& result) {
  return dnnl::concat::primitive_desc(engine, result, axis, sources);
}

inline void append(dnnl::post_ops& chain, Eltwise function) {
  chain.append_eltwise(function.algorithm, function.alpha, function.beta);
}

inline void expect_reorder_scale(Attributes& attributes) {
  attributes.set_scales_mask(DNNL_ARG_FROM, 0);
}

inline void expect_zero_point(Attributes& attributes, int argument) {
  attributes.set_zero_points_mask(argument, 0);
}

#else

constexpr dnnl::cpu_isa kEveryIsa = dnnl::cpu_isa::all;
constexpr Eltwise kLogSigmoid{algorithm::eltwise_logsigmoid};
constexpr Eltwise kHardSigmoid{algorithm::undef};
constexpr int kReorderScale = DNNL_ARG_ATTR_OUTPUT_SCALES;
// This version's AMX kernel for weight gradients corrupts the worker, so that later cases fail too.
// A known failure cannot describe that.
constexpr bool kAvoidsAmxWeightGradients = true;
using SoftmaxForward = dnnl::softmax_v2_forward;
using SoftmaxBackward = dnnl::softmax_v2_backward;
using PoolingForward = dnnl::pooling_v2_forward;
using PoolingBackward = dnnl::pooling_v2_backward;

inline std::tuple<> if_result_layout(const Layout& /*layout*/) { return {}; }

template <class Kind, class... Arguments>
auto forward(const dnnl::engine& engine, const Attributes& attributes,
             const Arguments&... arguments) {
  return typename Kind::primitive_desc(typename Kind::desc(arguments...), attributes, engine);
}

template <class Kind, class Hint, class... Arguments>
auto backward(const dnnl::engine& engine, const Hint& hint, const Arguments&... arguments) {
  return typename Kind::primitive_desc(typename Kind::desc(arguments...), engine, hint);
}

inline Primitive concat(const dnnl::engine& engine, int axis, const std::vector<Layout>& sources,
                        const Layout& result) {
  return dnnl::concat::primitive_desc(result, axis, sources, engine);
}

inline void append(dnnl::post_ops& chain, Eltwise function) {
  chain.append_eltwise(1, function.algorithm, function.alpha, function.beta);
}

inline void expect_reorder_scale(Attributes& attributes) {
  attributes.set_output_scales(0, {DNNL_RUNTIME_F32_VAL});
}

inline void expect_zero_point(Attributes& attributes, int argument) {
  attributes.set_zero_points(argument, 0, {DNNL_RUNTIME_S32_VAL});
}

#endif

#if OC_ONEDNN_SINCE(3, 3)
inline Primitive group_norm(const dnnl::engine& engine, dnnl::prop_kind kind,
                            const api::Normalization& n) {
  using Forward = dnnl::group_normalization_forward;
  if (api::is_forward(kind)) {
    return forward<Forward>(engine, {}, kind, n.data, n.data, n.groups, n.epsilon, n.flags);
  }
  return backward<dnnl::group_normalization_backward>(
      engine,
      forward<Forward>(engine, {}, dnnl::prop_kind::forward_training, n.data, n.data, n.groups,
                       n.epsilon, n.flags),
      kind, n.data, n.data, n.data, n.groups, n.epsilon, n.flags);
}
#else
inline Primitive group_norm(const dnnl::engine& /*engine*/, dnnl::prop_kind /*kind*/,
                            const api::Normalization& /*operands*/) {
  lacks("group normalization");
}
#endif

#if OC_ONEDNN_SINCE(3, 9)
inline dnnl::normalization_flags rms_norm() { return dnnl::normalization_flags::rms_norm; }

inline Primitive select(const dnnl::engine& engine, const api::Selection& s) {
  return forward<dnnl::binary>(engine, {}, algorithm::binary_select, s.x, s.y, s.condition,
                               s.result);
}
#else
inline dnnl::normalization_flags rms_norm() { lacks("RMS normalization"); }

inline Primitive select(const dnnl::engine& /*engine*/, const api::Selection& /*operands*/) {
  lacks("select");
}
#endif

}  // namespace opconform::cpu::version
