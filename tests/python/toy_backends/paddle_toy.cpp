// The device `toy` for Paddle, through its C API for custom devices. It has float32 kernels for
// abs, square and square's gradient, and no others.

#include <paddle/phi/backends/device_ext.h>
#include <paddle/phi/capi/include/c_kernel_registry.h>

#include <cmath>
#include <cstdlib>
#include <utility>

namespace {

template <typename... Arguments>
C_Status nothing(Arguments...) {
  return C_SUCCESS;
}

template <std::size_t answer>
C_Status give(std::size_t* value) {
  *value = answer;
  return C_SUCCESS;
}

template <typename Handle>
C_Status create(C_Device, Handle* handle) {
  static char target;
  *handle = reinterpret_cast<Handle>(&target);
  return C_SUCCESS;
}

C_Status allocate(C_Device, void** data, std::size_t size) {
  return posix_memalign(data, 256, size) == 0 ? C_SUCCESS : C_FAILED;
}

C_Status deallocate(C_Device, void* data, std::size_t) {
  std::free(data);
  return C_SUCCESS;
}

C_Status copy(C_Device, void* target, const void* source, std::size_t size) {
  std::memcpy(target, source, size);
  return C_SUCCESS;
}

C_Status copy_in_stream(C_Device device, C_Stream, void* target, const void* source,
                        std::size_t size) {
  return copy(device, target, source, size);
}

template <auto function, typename... Tensors>
void elementwise(PD_DeviceContext* context, Tensors... inputs, PD_Tensor* result) {
  PD_Status status = C_SUCCESS;
  auto* values =
      static_cast<float*>(PD_DeviceContextAllocateTensor(context, result, 0, FLOAT32, &status));
  for (int64_t i = 0; i < PD_TensorGetElementCount(result, &status); ++i)
    values[i] = function(static_cast<float*>(PD_TensorGetDataPointer(inputs, &status))[i]...);
}

template <std::size_t>
using Input = PD_Tensor*;

template <auto function, std::size_t... input>
void register_kernel(const char* name) {
  constexpr auto eager = elementwise<function, Input<input>...>;
  const auto in_graph = [](PD_KernelContext* call) {
    eager(PD_KernelContextGetDeviceContext(call), PD_KernelContextInputAt(call, input)...,
          PD_KernelContextOutputAt(call, 0));
  };
  PD_KernelArgumentType tensors[] = {PD_ARG_TYPE_TENSOR, PD_ARG_TYPE_TENSOR};
  PD_RegisterPhiKernel(
      name, "toy", FLOAT32, ALL_LAYOUT, sizeof...(input), tensors, 0, nullptr, 1, tensors,
      [](const PD_KernelKey*, PD_Kernel*) {}, in_graph, reinterpret_cast<void*>(eager));
}

}  // namespace

void InitPlugin(CustomRuntimeParams* parameters) {
  PADDLE_CUSTOM_RUNTIME_CHECK_VERSION(parameters);
  static char type[] = "toy", version[] = "1";
  parameters->device_type = type;
  parameters->sub_device_type = version;

  C_DeviceInterface& device = *parameters->interface;
  device.get_device_count = give<1>;
  device.get_device_list = give<0>;
  device.get_device = [](C_Device current) {
    current->id = 0;
    return C_SUCCESS;
  };
  device.set_device = device.synchronize_device = nothing;
  device.create_stream = create;
  device.create_event = create;
  device.destroy_stream = device.synchronize_stream = nothing;
  device.destroy_event = device.synchronize_event = nothing;
  device.record_event = device.stream_wait_event = nothing;
  device.device_memory_allocate = allocate;
  device.device_memory_deallocate = deallocate;
  device.memory_copy_h2d = device.memory_copy_d2h = device.memory_copy_d2d = copy;
  device.async_memory_copy_h2d = device.async_memory_copy_d2h = copy_in_stream;
  device.async_memory_copy_d2d = copy_in_stream;
  device.device_min_chunk_size = [](C_Device, std::size_t* size) { return give<256>(size); };
  device.device_memory_stats = [](C_Device, std::size_t* total, std::size_t* unused) {
    *total = *unused = std::size_t{1} << 30;
    return C_SUCCESS;
  };

  register_kernel<[](float x) { return std::fabs(x); }, 0>("abs");
  register_kernel<[](float x) { return x * x; }, 0>("square");
  register_kernel<[](float x, float slope) { return 2 * x * slope; }, 0, 1>("square_grad");
}
