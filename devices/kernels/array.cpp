#include "devices/kernels/array.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace opconform::kernels {
namespace {

Shape row_major_strides(const Shape& shape) {
  Shape strides(shape.size());
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return strides;
}

}  // namespace

int64_t element_count(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t extent : shape) count *= extent;
  return count;
}

Array::Array() = default;
Array::Array(const Array& other) = default;
Array::Array(Array&& other) noexcept = default;
Array& Array::operator=(const Array& other) = default;
Array& Array::operator=(Array&& other) noexcept = default;
Array::~Array() = default;

Array::Array(void* memory, int64_t offset, oc_dtype dtype, Shape shape, Shape strides,
             bool flushes_subnormals)
    : memory(memory),
      offset(offset),
      dtype(dtype),
      shape(std::move(shape)),
      strides(std::move(strides)),
      flushes_subnormals(flushes_subnormals) {}

Array Array::dense(void* memory, oc_dtype dtype, const Shape& shape) {
  return {memory, 0, dtype, shape, row_major_strides(shape)};
}

Array Array::over(void* memory, const Tensor& tensor) {
  return {memory, 0, tensor.dtype(), tensor.shape(), tensor.strides()};
}

void* Array::data() const {
  if (memory == nullptr || size() == 0) return memory;
  return static_cast<std::byte*>(memory) + offset * OC_DTYPE_BYTES(dtype);
}

bool Array::is_dense() const {
  if (size() == 0) return true;
  int64_t stride = 1;
  for (int axis = rank() - 1; axis >= 0; --axis) {
    if (shape[axis] != 1 && strides[axis] != stride) return false;
    stride *= shape[axis];
  }
  return true;
}

Array Array::permuted(const Axes& order) const {
  Array view = *this;
  for (int axis = 0; axis < rank(); ++axis) {
    view.shape[axis] = shape[order[axis]];
    view.strides[axis] = strides[order[axis]];
  }
  return view;
}

Array Array::with_last(const Axes& axes) const {
  Axes order;
  order.reserve(shape.size());
  for (int axis = 0; axis < rank(); ++axis) {
    if (std::find(axes.begin(), axes.end(), axis) == axes.end()) order.push_back(axis);
  }
  order.insert(order.end(), axes.begin(), axes.end());
  return permuted(order);
}

Array Array::transposed() const { return with_last({rank() - 2}); }

Array Array::unsqueezed(int axis) const {
  Array view = *this;
  view.shape.insert(view.shape.begin() + axis, 1);
  view.strides.insert(view.strides.begin() + axis, 1);
  return view;
}

Array Array::padded_to(int new_rank) const {
  const auto padded = [&](const Shape& values) {
    Shape longer(std::max(new_rank, rank()), 1);
    std::ranges::copy_backward(values, longer.end());
    return longer;
  };
  return {memory, offset, dtype, padded(shape), padded(strides), flushes_subnormals};
}

Array Array::broadcast_to(const Shape& target) const {
  Array view = padded_to(static_cast<int>(target.size()));
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.shape[axis] != target[axis]) view.strides[axis] = 0;
  }
  view.shape = target;
  return view;
}

Array Array::sliced(int axis, int64_t first, int64_t count) const {
  Array view = *this;
  view.offset += first * strides[axis];
  view.shape[axis] = count;
  return view;
}

Array Array::flipped(int axis) const {
  Array view = *this;
  view.offset += (shape[axis] - 1) * strides[axis];
  view.strides[axis] = -strides[axis];
  return view;
}

Array Array::reshaped(const Shape& target) const {
  return {memory, offset, dtype, target, row_major_strides(target), flushes_subnormals};
}

}  // namespace opconform::kernels
