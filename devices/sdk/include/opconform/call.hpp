// One call of an op, as a kernel sees it.
#pragma once

#include <opconform/plugin.h>

#include <cstddef>
#include <cstdint>
#include <opconform/attribute.hpp>
#include <opconform/tensor.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace opconform {

// Borrows the host's call. It and all that it returns are valid until the kernel returns.
class Call {
 public:
  explicit Call(const oc_call& call) : call_(&call) {}

  std::string_view op() const { return call_->op; }
  bool is_backward() const { return call_->direction == OC_BACKWARD; }
  // Of the op's first data input.
  oc_dtype dtype() const { return call_->dtype; }

  size_t input_count() const { return call_->input_count; }
  bool has_input(size_t index) const {
    return index < input_count() && call_->inputs[index] != nullptr;
  }
  Tensor input(size_t index) const { return pick(call_->inputs, input_count(), index, "input"); }

  Attribute attribute(const char* name) const {
    const oc_attribute* found = oc_find_attribute(call_, name);
    if (found == nullptr) {
      throw std::logic_error(std::string(op()) + " has no attribute \"" + name + "\"");
    }
    return Attribute(*found);
  }

  // Backward only: the forward outputs, their upstream gradients, and which inputs need a gradient.
  Tensor output(size_t index = 0) const {
    return pick(call_->outputs, call_->output_count, index, "output");
  }
  Tensor cotangent(size_t index = 0) const {
    return pick(call_->cotangents, call_->output_count, index, "cotangent");
  }
  bool wanted(size_t index) const {
    return is_backward() && index < input_count() && call_->wanted[index] != 0;
  }

  // Declares a result's dtype and shape, and gives the tensor to write it to. Declare every result,
  // empty ones too. Repeating a declaration gives the same tensor.
  Tensor result(size_t index, oc_dtype dtype, const Shape& shape) const {
    for (const Declared& earlier : declared_) {
      if (earlier.index == index && earlier.tensor.dtype() == dtype &&
          earlier.tensor.shape() == shape) {
        return earlier.tensor;
      }
    }
    const oc_tensor* tensor =
        call_->result(call_, index, dtype, static_cast<int32_t>(shape.size()), shape.data());
    if (tensor == nullptr) {
      throw std::runtime_error("the host refused result " + std::to_string(index) + " as " +
                               dtype_name(dtype) + " " + to_string(shape));
    }
    declared_.push_back({index, Tensor(*tensor)});
    return Tensor(*tensor);
  }

  // Backward only: the tensor for the gradient of an input.
  Tensor gradient(size_t index) const {
    return result(index, input(index).dtype(), input(index).shape());
  }

  // A result as shaped by the host. Needs OC_HOST_SHAPES.
  Tensor staged_result(size_t index) const {
    const oc_tensor* tensor =
        call_->staged_result != nullptr ? call_->staged_result(call_, index) : nullptr;
    if (tensor == nullptr) {
      throw std::logic_error("no staged result " + std::to_string(index) +
                             ": is OC_HOST_SHAPES among the features?");
    }
    return Tensor(*tensor);
  }

  // Guarded device memory, as a uint8 tensor. The host frees it after the call.
  Tensor scratch(uint64_t bytes) const {
    const oc_tensor* tensor = call_->scratch(call_, bytes);
    if (tensor == nullptr) {
      throw std::runtime_error("no scratch memory of " + std::to_string(bytes) + " bytes");
    }
    return Tensor(*tensor);
  }

  // With OC_NEEDS_FORWARD, where forward may leave a pointer for backward; otherwise null.
  void** saved() const { return call_->saved; }

  void name_implementation(const std::string& name) const {
    call_->name_implementation(call_, name.c_str());
  }

  const oc_call& raw() const { return *call_; }

 private:
  struct Declared {
    size_t index;
    Tensor tensor;
  };

  Tensor pick(const oc_tensor* const* tensors, size_t count, size_t index, const char* role) const {
    if (index >= count || tensors[index] == nullptr) {
      throw std::logic_error("this call of " + std::string(op()) + " has no " + role + " " +
                             std::to_string(index));
    }
    return Tensor(*tensors[index]);
  }

  const oc_call* call_;
  mutable std::vector<Declared> declared_;
};

}  // namespace opconform
