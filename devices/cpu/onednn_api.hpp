// The calls that differ between oneDNN 2.6 and 3.x. Each function that describes a primitive throws
// dnnl::error if oneDNN has no implementation for it.
#pragma once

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

// Those that both versions know; "all" lifts the limit.
std::vector<Isa> instruction_sets();

struct Eltwise {
  dnnl::algorithm algorithm;
  float alpha = 0;
};

// Dilations count the gaps between taps, so 0 is dense.
struct Sliding {
  Dims kernel, strides, dilations, before, after;
};

// `bias` is empty if there is none.
struct Convolution {
  Layout source, weights, bias, result;
  Sliding sliding;
};

// Borrows the engine.
class Primitives {
 public:
  explicit Primitives(const dnnl::engine& engine) : engine_(engine) {}

  Primitive reorder(const Layout& source, const Layout& result) const;
  Primitive concat(int axis, const std::vector<Layout>& sources, const Layout& result) const;
  Primitive eltwise(Eltwise function, const Layout& data) const;
  Primitive eltwise_backward(Eltwise function, const Layout& data) const;
  Primitive binary(dnnl::algorithm algorithm, const Layout& x, const Layout& y,
                   const Layout& result) const;
  Primitive reduction(dnnl::algorithm algorithm, const Layout& source, const Layout& result) const;
  Primitive matmul(const Layout& left, const Layout& right, const Layout& result) const;
  Primitive convolution(const Convolution& operands) const;
  Primitive convolution_backward_data(const Convolution& operands) const;
  Primitive convolution_backward_weights(const Convolution& operands) const;
  Primitive max_pooling(dnnl::prop_kind kind, const Layout& source, const Layout& result,
                        const Sliding& sliding) const;
  Primitive max_pooling_backward(const Layout& source, const Layout& result,
                                 const Sliding& sliding) const;
  Primitive softmax(int axis, const Layout& data) const;
  Primitive softmax_backward(int axis, const Layout& data) const;
  Primitive layer_norm(dnnl::prop_kind kind, const Layout& data, const Layout& statistics,
                       float epsilon, dnnl::normalization_flags flags) const;
  Primitive layer_norm_backward(const Layout& data, const Layout& statistics, float epsilon,
                                dnnl::normalization_flags flags) const;

 private:
  const dnnl::engine& engine_;
};

}  // namespace opconform::cpu::api
