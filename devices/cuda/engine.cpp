#include "devices/cuda/engine.hpp"

namespace opconform::cuda {

using kernels::Array;

Array StreamEngine::place(const kernels::Operand& /*operand*/, const Tensor& tensor) {
  return Array::over(tensor.data(), tensor);
}

Array StreamEngine::scratch(oc_dtype dtype, const Shape& shape) {
  Array array = Array::dense(nullptr, dtype, shape);
  array.memory = scratch_bytes(array.bytes());
  return array;
}

void* StreamEngine::scratch_bytes(size_t bytes) {
  return scratch_.emplace_back(gpu_.allocate(bytes), Release{&gpu_}).get();
}

std::optional<int64_t> StreamEngine::read(const Array& element) {
  int64_t value = 0;
  gpu_.download(element.data(), 0, &value, sizeof value);
  return value;
}

}  // namespace opconform::cuda
