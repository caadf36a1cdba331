// Tensors as the host passes them, and typed views of their elements.
#pragma once

#include <opconform/plugin.h>

#include <cstdint>
#include <opconform/dtype.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace opconform {

using Shape = std::vector<int64_t>;

// Such as "[2, 3]".
inline std::string to_string(const Shape& shape) {
  std::string text = "[";
  for (const int64_t extent : shape) text += (text.size() > 1 ? ", " : "") + std::to_string(extent);
  return text + "]";
}

// The elements of a tensor that the host can address, whatever its strides. It borrows the tensor
// and its memory, so it is valid until the kernel returns. Indices are not checked.
template <class T>
class View {
 public:
  explicit View(const oc_tensor& tensor)
      : tensor_(&tensor), origin_(static_cast<T*>(oc_data(&tensor))) {}

  Shape shape() const { return {tensor_->shape, tensor_->shape + tensor_->rank}; }
  int64_t size() const { return oc_element_count(tensor_); }

  // The element at this position in row-major order.
  T& operator[](int64_t position) const {
    int64_t offset = 0;
    for (int axis = tensor_->rank - 1; axis > 0; --axis) {
      offset += position % tensor_->shape[axis] * tensor_->strides[axis];
      position /= tensor_->shape[axis];
    }
    return origin_[tensor_->rank == 0 ? 0 : offset + position * tensor_->strides[0]];
  }

  // The element with these indices, one per axis.
  template <class... Indices>
  T& operator()(Indices... indices) const {
    int64_t offset = 0;
    [[maybe_unused]] const int64_t* stride = tensor_->strides;
    ((offset += static_cast<int64_t>(indices) * *stride++), ...);
    return origin_[offset];
  }

 private:
  const oc_tensor* tensor_;
  T* origin_;
};

// Borrows one of the host's tensors, and is valid until the kernel returns.
class Tensor {
 public:
  explicit Tensor(const oc_tensor& tensor) : tensor_(&tensor) {}

  oc_dtype dtype() const { return tensor_->dtype; }
  int rank() const { return tensor_->rank; }
  Shape shape() const { return {tensor_->shape, tensor_->shape + rank()}; }
  // In elements.
  Shape strides() const { return {tensor_->strides, tensor_->strides + rank()}; }
  int64_t size() const { return oc_element_count(tensor_); }

  // What Memory::allocate returned, or a host pointer. Null during compilation.
  void* memory() const { return tensor_->data; }
  uint64_t byte_offset() const { return tensor_->byte_offset; }
  // The address of the element at index zero, where memory() is a real pointer.
  void* data() const { return tensor_->data != nullptr ? oc_data(tensor_) : nullptr; }

  // Throws if T does not suit the dtype: see can_hold.
  template <class T>
  View<T> view() const {
    if (!can_hold<T>(dtype())) {
      throw std::logic_error(std::string("a ") + dtype_name(dtype()) +
                             " tensor was viewed through a C++ type that does not match it");
    }
    if (memory() == nullptr && size() != 0) {
      throw std::logic_error("tensors have no data during compilation");
    }
    return View<T>(*tensor_);
  }

  const oc_tensor& raw() const { return *tensor_; }

 private:
  const oc_tensor* tensor_;
};

}  // namespace opconform
