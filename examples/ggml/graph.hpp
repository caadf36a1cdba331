// One call as a ggml graph. ggml lists axes innermost first, so a shape [a, b, c] has ne {c, b, a}.
#pragma once

#include <ggml.h>

#include <map>
#include <memory>
#include <opconform/call.hpp>
#include <vector>

namespace ggml_device {

using opconform::Shape;
using Node = ggml_tensor*;

// A node that holds one of the op's outputs, in row-major order.
struct Output {
  Node node;
  Shape shape;
  // Zero stands for the dtype of the op's data.
  oc_dtype dtype = 0;
};
using Outputs = std::vector<Output>;

// ggml reads the call's own tensors, and writes the results' where it can. All other nodes get the
// host's scratch memory, so that the guards see a stray write by any kernel.
class Graph {
 public:
  explicit Graph(const opconform::Call& call);

  const opconform::Call& call;
  operator ggml_context*() const { return context_.get(); }

  Shape shape(size_t input) const { return call.input(input).shape(); }
  opconform::Attribute attribute(const char* name) const { return call.attribute(name); }

  // An input with its own strides.
  Node view(size_t input);
  // The same if each row is dense, and otherwise a copy. Some kernels take no more than that.
  Node rows(size_t input);
  Node dense(size_t input);
  // An input of bytes, as rows of a quantised type.
  Node blocks(size_t input, ggml_type type);

  // The elements of an index input. ggml takes them as int32, and never from the end.
  std::vector<int32_t> indices(size_t input, int64_t extent = 0) const;

  template <class T>
  Node constant(ggml_type type, const Shape& shape, const std::vector<T>& values) {
    return filled(type, shape, values.data());
  }
  Node constant(const std::vector<int32_t>& values) {
    return constant(GGML_TYPE_I32, {std::ssize(values)}, values);
  }

  Node empty(ggml_type type, const Shape& shape);
  Node contiguous(Node node);
  Node reshaped(Node node, const Shape& shape);
  // Axis i of the result is axis order[i] of a tensor of that rank. It is a view.
  Node permuted(Node node, const Shape& order);
  // Elements from `first` on of a contiguous node.
  Node part(Node node, int64_t first, const Shape& shape);

  void run_forward(const Outputs& outputs, int threads);
  // By ggml's own differentiation.
  void run_backward(const Output& output, int threads);

 private:
  Node over(const opconform::Tensor& tensor);
  Node filled(ggml_type type, const Shape& shape, const void* values);
  void store(Node node, const opconform::Tensor& result, ggml_cgraph* graph);
  void allocate();
  void compute(ggml_cgraph* graph, int threads);

  std::unique_ptr<ggml_context, void (*)(ggml_context*)> context_;
  std::map<size_t, Node> inputs_;
};

ggml_type type_of(oc_dtype dtype);
// The innermost `rank` extents.
Shape shape_of(Node node, size_t rank);
int64_t product(const Shape& shape, size_t first = 0, size_t end = SIZE_MAX);
// From 0 to rank - 1. A 0-D tensor counts as a vector.
size_t resolved(int64_t axis, size_t rank);

}  // namespace ggml_device
