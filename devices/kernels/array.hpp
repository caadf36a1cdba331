// Strided arrays in a device's memory, and the views that rearrange them without copying.
#pragma once

#include <cstdint>
#include <opconform/tensor.hpp>
#include <vector>

namespace opconform::kernels {

// Axis numbers, each from 0 to rank - 1.
using Axes = std::vector<int>;

int64_t element_count(const Shape& shape);

// Does not own its memory. Views assume valid arguments: shapes.hpp is where calls are checked.
struct Array {
  void* memory = nullptr;  // Null while only shapes are known.
  int64_t offset = 0;      // From memory to index zero, in elements.
  oc_dtype dtype = 0;
  Shape shape;
  Shape strides;
  bool flushes_subnormals = false;  // Arithmetic reads float32 subnormals as zero.

  // Out of line, because the ops would otherwise compile this code thousands of times.
  Array();
  Array(const Array& other);
  Array(Array&& other) noexcept;
  Array& operator=(const Array& other);
  Array& operator=(Array&& other) noexcept;
  ~Array();

  static Array dense(void* memory, oc_dtype dtype, const Shape& shape);
  static Array over(void* memory, const Tensor& tensor);

  int rank() const { return static_cast<int>(shape.size()); }
  int64_t size() const { return element_count(shape); }
  int64_t bytes() const { return size() * OC_DTYPE_BYTES(dtype); }
  void* data() const;
  bool is_dense() const;

  Array permuted(const Axes& order) const;
  // Moves these axes to the end, in this order.
  Array with_last(const Axes& axes) const;
  // The last two axes swapped.
  Array transposed() const;
  Array unsqueezed(int axis) const;
  // With leading extents of 1 up to this rank.
  Array padded_to(int new_rank) const;
  Array broadcast_to(const Shape& target) const;
  Array sliced(int axis, int64_t first, int64_t count) const;
  Array flipped(int axis) const;
  // The array must be dense.
  Array reshaped(const Shape& target) const;

 private:
  Array(void* memory, int64_t offset, oc_dtype dtype, Shape shape, Shape strides,
        bool flushes_subnormals = false);
};

}  // namespace opconform::kernels
