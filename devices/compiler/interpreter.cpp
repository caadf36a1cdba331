#include "devices/compiler/interpreter.hpp"

#include <algorithm>

#include "devices/kernels/elements.hpp"

namespace opconform::compiler {

Interpreter::Interpreter(const Dataflow& dataflow, const Call& call, bool has_data)
    : dataflow_(dataflow), call_(call), has_data_(has_data), tensors_(dataflow.values.size()) {
  std::copy_n(call.raw().inputs, dataflow.input_count, tensors_.begin());
  for (size_t i = 0; i < dataflow.cotangents.size(); ++i) {
    if (dataflow.cotangents[i] != OC_ABSENT)
      tensors_[dataflow.cotangents[i]] = call.raw().cotangents[i];
  }
  for (size_t i = dataflow.input_count; i < tensors_.size(); ++i) {
    const GraphValue& value = dataflow.values[i];
    if (!value.constant) continue;
    tensors_[i] = allocate(value.dtype, value.shape);
    if (has_data) std::ranges::copy(*value.constant, storage_.back().bytes.begin());
  }
}

const oc_tensor* Interpreter::allocate(oc_dtype dtype, const Shape& shape) {
  const kernels::Array dense = kernels::Array::dense(nullptr, dtype, shape);
  Storage& made = storage_.emplace_back(Storage{shape, dense.strides, {}, {}});
  // Even an empty tensor has an address.
  if (has_data_) made.bytes.resize(dense.bytes() + 1);
  made.tensor = {OC_TENSOR_SIZE,    made.bytes.data(),  0, dtype, dense.rank(),
                 made.shape.data(), made.strides.data()};
  return &made.tensor;
}

StepCall::Tensors Interpreter::tensors_of(const std::vector<int>& values) const {
  StepCall::Tensors tensors;
  for (const int value : values) tensors.push_back(value == OC_ABSENT ? nullptr : tensors_[value]);
  return tensors;
}

void Interpreter::run(const Node& node, const Kernel& kernel) {
  const auto result = [&](size_t index, oc_dtype dtype, const Shape& shape) -> const oc_tensor* {
    if (index >= node.writes().size() || node.writes()[index] == OC_ABSENT) return nullptr;
    const oc_tensor*& tensor = tensors_[node.writes()[index]];
    if (tensor == nullptr) tensor = allocate(dtype, shape);
    return tensor;
  };
  StepCall step(call_, node, tensors_of(node.inputs), result);
  if (node.is_backward()) {
    std::vector<uint8_t> wanted;
    for (const int gradient : node.gradients) wanted.push_back(gradient != OC_ABSENT ? 1 : 0);
    step.differentiate(tensors_of(node.outputs), tensors_of(node.cotangents), wanted);
  }
  kernel(step.call());
}

void Interpreter::finish() const {
  for (size_t i = 0; i < dataflow_.results.size(); ++i) {
    if (dataflow_.results[i] == OC_ABSENT) continue;
    const Tensor value(*tensors_[dataflow_.results[i]]);
    const Tensor result = call_.result(i, value.dtype(), value.shape());
    if (!has_data_) continue;
    const kernels::Elements<kernels::Bits> from(kernels::Array::over(value.data(), value));
    const kernels::Elements<kernels::Bits> to(kernels::Array::over(result.data(), result));
    for (int64_t position = 0, size = value.size(); position < size; ++position)
      to.store(position, from[position]);
  }
}

}  // namespace opconform::compiler
