// oneDNN's primitives, alike in every version. Each function that describes one throws dnnl::error
// if this version has no implementation for it.
#pragma once

#include <cstdint>
#include <oneapi/dnnl/dnnl.hpp>
#include <string>
#include <vector>

namespace opconform::cpu::api {

using Dims = dnnl::memory::dims;
using Layout = dnnl::memory::desc;
using Primitive = dnnl::primitive_desc_base;

struct Isa {
  std::string name;
  dnnl::cpu_isa value;
};

// The instruction sets that both versions know; "all" lifts the limit.
std::vector<Isa> instruction_sets();

inline bool is_forward(dnnl::prop_kind kind) {
  return kind == dnnl::prop_kind::forward_inference || kind == dnnl::prop_kind::forward_training;
}

struct Eltwise {
  dnnl::algorithm algorithm;
  float alpha = 0;
  float beta = 0;
};

inline constexpr Eltwise kReciprocal{dnnl::algorithm::eltwise_pow, 1, -1};
Eltwise log_sigmoid();
Eltwise hard_sigmoid();
// Adding -0 changes no value, not even the sign of a zero.
inline Eltwise times(float factor) { return {dnnl::algorithm::eltwise_linear, factor, -0.0F}; }

void append(dnnl::post_ops& chain, Eltwise function);

// Which parts of scale * (source - its zero point) + the result's zero point a reorder computes.
// Each is one number, given when it runs.
struct Quantization {
  bool scale = false;
  bool source_zero_point = false;
  bool result_zero_point = false;
};

// The DNNL_ARG_* of a reorder's scale.
int scale_argument();

struct Selection {
  Layout condition, x, y, result;
};

// Dilations count the gaps between taps, so 0 is dense.
struct Sliding {
  Dims kernel, strides, dilations, before, after;
};

// `bias` is empty if there is none.
struct Convolution {
  Layout source, weights, bias, result;
  Sliding sliding;
  bool transposed = false;
  dnnl::post_ops then;
};

struct Pooling {
  dnnl::algorithm algorithm;
  Layout source, result;
  Sliding sliding;
};

struct Normalization {
  enum class Kind : uint8_t { kLayer, kRms, kGroup, kBatch };

  Kind kind;
  Layout data, statistics;
  int64_t groups = 1;
  float epsilon = 0;
  dnnl::normalization_flags flags = dnnl::normalization_flags::none;
};

// Borrows the engine.
class Primitives {
 public:
  explicit Primitives(const dnnl::engine& engine) : engine_(engine) {}

  Primitive reorder(const Layout& source, const Layout& result,
                    const Quantization& quantization = {}) const;
  Primitive concat(int axis, const std::vector<Layout>& sources, const Layout& result) const;
  Primitive eltwise(Eltwise function, const Layout& data, const dnnl::post_ops& then = {}) const;
  Primitive eltwise_backward(Eltwise function, const Layout& data) const;
  Primitive prelu(const Layout& data, const Layout& weights) const;
  Primitive prelu_backward(const Layout& data, const Layout& weights) const;
  Primitive binary(dnnl::algorithm algorithm, const Layout& x, const Layout& y,
                   const Layout& result, const dnnl::post_ops& then = {}) const;
  Primitive select(const Selection& operands) const;
  // `order` is that of a norm.
  Primitive reduction(dnnl::algorithm algorithm, const Layout& source, const Layout& result,
                      float order = 0) const;
  Primitive matmul(const Layout& left, const Layout& right, const Layout& result,
                   const dnnl::post_ops& then) const;
  // backward_data and backward_weights are the two backward kinds.
  Primitive convolution(dnnl::prop_kind kind, const Convolution& operands) const;
  Primitive pooling(dnnl::prop_kind kind, const Pooling& operands) const;
  Primitive resampling(dnnl::prop_kind kind, dnnl::algorithm algorithm, const Layout& source,
                       const Layout& result) const;
  Primitive softmax(dnnl::prop_kind kind, dnnl::algorithm algorithm, int axis,
                    const Layout& data) const;
  Primitive normalization(dnnl::prop_kind kind, const Normalization& operands) const;

 private:
  const dnnl::engine& engine_;
};

}  // namespace opconform::cpu::api
