// The host's side of one forward call, for driving a kernel without the harness.
#pragma once

#include <opconform/plugin.h>

#include <cstring>
#include <deque>
#include <functional>
#include <opconform/call.hpp>
#include <utility>
#include <vector>

// Owns the call's tensors. Their memory is the host's unless `allocate` is replaced.
class StagedCall {
 public:
  using Shape = opconform::Shape;

  StagedCall(const char* op, oc_dtype dtype) {
    call_.struct_size = OC_CALL_SIZE;
    call_.op = op;
    call_.direction = OC_FORWARD;
    call_.dtype = dtype;
    call_.host = this;
    call_.result = [](const oc_call* call, size_t, oc_dtype type, int32_t rank,
                      const int64_t* shape) -> const oc_tensor* {
      auto& self = *static_cast<StagedCall*>(call->host);
      return self.results.emplace_back(&self.make_tensor(type, {shape, shape + rank}));
    };
  }
  StagedCall(const StagedCall&) = delete;
  StagedCall& operator=(const StagedCall&) = delete;

  // Dense and uninitialised.
  oc_tensor& add_input(oc_dtype dtype, const Shape& shape) {
    oc_tensor& tensor = make_tensor(dtype, shape);
    inputs_.push_back(&tensor);
    return tensor;
  }

  template <class T>
  oc_tensor& add_input(const Shape& shape, const std::vector<T>& values) {
    oc_tensor& tensor = add_input(opconform::dtype_of<T>(), shape);
    std::memcpy(tensor.data, values.data(), values.size() * sizeof(T));
    return tensor;
  }

  void add_attribute(const char* name, int32_t kind, int64_t integer = 0) {
    attributes_.push_back(&attribute_storage_.emplace_back(
        oc_attribute{OC_ATTRIBUTE_SIZE, name, kind, integer, 0, "", nullptr, 0}));
  }

  const oc_call& raw(const oc_claim* claim = nullptr) {
    call_.claim = claim;
    call_.input_count = inputs_.size();
    call_.inputs = inputs_.data();
    call_.attribute_count = attributes_.size();
    call_.attributes = attributes_.data();
    return call_;
  }
  opconform::Call call() { return opconform::Call(raw()); }

  template <class T>
  std::vector<T> last_result() const {
    const auto* first = static_cast<const T*>(results.back()->data);
    return {first, first + oc_element_count(results.back())};
  }

  std::function<void*(uint64_t)> allocate = [this](uint64_t bytes) {
    return memory_.emplace_back(bytes).data();
  };
  std::vector<const oc_tensor*> results;  // In the order in which they were asked for.

 private:
  oc_tensor& make_tensor(oc_dtype dtype, Shape extents) {
    const Shape& shape = shapes_.emplace_back(std::move(extents));
    Shape& strides = shapes_.emplace_back(shape.size());
    int64_t count = 1;
    for (size_t axis = shape.size(); axis-- > 0; count *= shape[axis]) strides[axis] = count;
    return tensors_.emplace_back(oc_tensor{OC_TENSOR_SIZE, allocate(count * OC_DTYPE_BYTES(dtype)),
                                           0, dtype, static_cast<int32_t>(shape.size()),
                                           shape.data(), strides.data()});
  }

  oc_call call_{};
  std::deque<std::vector<char>> memory_;
  std::deque<Shape> shapes_;
  std::deque<oc_tensor> tensors_;
  std::deque<oc_attribute> attribute_storage_;
  std::vector<const oc_tensor*> inputs_;
  std::vector<const oc_attribute*> attributes_;
};
