// The parts of a PrivateUse1 backend that Python cannot supply: its memory, its views, and
// PyTorch's own CPU fallback, registered as vendors register it. The kernels are in torch_toy.py.

#include <ATen/EmptyTensor.h>
#include <ATen/native/CPUFallback.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/view_native.h>

#include <cstdlib>

namespace {

struct ToyAllocator final : c10::Allocator {
  c10::DataPtr allocate(std::size_t size) override {
    void* data = std::malloc(size);
    return {data, data, std::free, c10::Device(c10::kPrivateUse1, 0)};
  }
  void copy_data(void* target, const void* source, std::size_t size) const override {
    default_copy_data(target, source, size);
  }
} allocator;

constexpr c10::DispatchKeySet toy_keys(c10::DispatchKey::PrivateUse1);

template <typename T>
using Option = std::optional<T>;

at::Tensor empty(c10::IntArrayRef shape, Option<c10::ScalarType> dtype, Option<c10::Layout>,
                 Option<c10::Device>, Option<bool>, Option<c10::MemoryFormat> format) {
  return at::detail::empty_generic(shape, &allocator, toy_keys, c10::dtype_or_default(dtype),
                                   format);
}

at::Tensor empty_strided(c10::IntArrayRef shape, c10::IntArrayRef strides,
                         Option<c10::ScalarType> dtype, Option<c10::Layout>, Option<c10::Device>,
                         Option<bool>) {
  return at::detail::empty_strided_generic(shape, strides, &allocator, toy_keys,
                                           c10::dtype_or_default(dtype));
}

// Ops resize only their results, so no element is kept.
const at::Tensor& resize(const at::Tensor& tensor, c10::IntArrayRef shape,
                         Option<c10::MemoryFormat>) {
  if (tensor.sizes() != shape) {
    tensor.unsafeGetTensorImpl()->set_sizes_contiguous(shape);
    tensor.unsafeGetTensorImpl()->set_storage_keep_dtype(
        empty(shape, tensor.scalar_type(), {}, {}, {}, {}).storage());
  }
  return tensor;
}

void silent_fallback(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  // Where the host can address the device's memory, a fallback may skip the copies.
  if (op.schema().name() == "aten::tril") {
    op.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);
  } else {
    at::native::cpu_fallback(op, stack);
  }
}

}  // namespace

TORCH_LIBRARY_IMPL(_, PrivateUse1, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<&silent_fallback>());
}

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
  c10::SetAllocator(c10::kPrivateUse1, &allocator);
  library.impl("empty.memory_format", empty);
  library.impl("empty_strided", empty_strided);
  library.impl("resize_", resize);
  library.impl("as_strided", at::native::as_strided_tensorimpl);
  library.impl("view", at::native::view);
  library.impl("_reshape_alias", at::native::_reshape_alias);
  // To the dispatcher this is a kernel. Intel's XPU and MPS register some ops like this.
  library.impl("tan", torch::CppFunction::makeFromBoxedFunction<&silent_fallback>());
}
