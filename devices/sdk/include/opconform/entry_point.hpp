// Turns a set-up function into the plugin's C entry point.
#pragma once

#include <opconform/plugin.h>

#include <memory>
#include <opconform/errors.hpp>
#include <opconform/memory.hpp>
#include <opconform/registration.hpp>
#include <stdexcept>
#include <type_traits>
#include <vector>

// Defines opconform_plugin(). The second argument is a function, or a lambda without captures, that
// takes an opconform::Device&. It returns nothing for tensors in host memory, or else a
// std::shared_ptr to the device's Memory or TensorMemory.
#define OPCONFORM_PLUGIN(name, ...)                                            \
  extern "C" const oc_plugin* opconform_plugin(void) {                         \
    static const oc_plugin plugin = opconform::make_plugin(name, __VA_ARGS__); \
    return &plugin;                                                            \
  }

namespace opconform {
namespace detail {

// What the host holds between create and destroy. The C structs point into `device`, and the
// memories are declared first so that they outlive its kernels.
struct Instance {
  explicit Instance(Options options) : device(std::move(options)) {}

  std::shared_ptr<Memory> memory;
  std::shared_ptr<TensorMemory> tensor_memory;
  Device device;
  oc_description description{};
  std::vector<oc_claim> claims;
};

inline Instance& instance(void* device) { return *static_cast<Instance*>(device); }
inline const Claim& claim_of(const oc_call* call) {
  return *static_cast<const Claim*>(call->claim->user);
}
inline const char* or_null(const std::string& text) {
  return text.empty() ? nullptr : text.c_str();
}

inline oc_claim to_abi(Claim& claim) {
  if (!claim.run && !claim.compile) {
    throw std::logic_error("the claim for " + claim.op + " has neither a kernel nor a compiler");
  }
  oc_claim abi{};
  abi.struct_size = OC_CLAIM_SIZE;
  abi.op = claim.op.c_str();
  abi.dtypes = claim.dtypes.c_str();
  abi.directions = claim.directions;
  abi.modes = (claim.run ? OC_EAGER : 0) | (claim.compile ? OC_GRAPH : 0);
  abi.operand_dtypes = or_null(claim.operand_dtypes);
  abi.attribute_values = or_null(claim.attribute_values);
  abi.relaxations = or_null(claim.relaxations);
  abi.features = claim.features;
  abi.min_rank = claim.min_rank;
  abi.max_rank = claim.max_rank;
  abi.min_extent = claim.min_extent;
  abi.max_extent = claim.max_extent;
  abi.last_extent_multiple = claim.last_extent_multiple;
  abi.user = &claim;
  abi.ulp = or_null(claim.ulp);
  abi.absolute_error = or_null(claim.absolute_error);
  abi.graph_ops = or_null(claim.graph_ops);
  return abi;
}

inline oc_description to_abi(const Device& device) {
  oc_description abi{};
  abi.struct_size = OC_DESCRIPTION_SIZE;
  abi.version = or_null(device.version);
  abi.libraries = or_null(device.libraries);
  abi.instruction_set = or_null(device.instruction_set);
  abi.relaxations = or_null(device.relaxations);
  abi.layouts = device.layouts;
  abi.features = device.features;
  abi.alignment = device.alignment;
  abi.max_workers = device.max_workers;
  abi.ulp = or_null(device.ulp);
  abi.absolute_error = or_null(device.absolute_error);
  return abi;
}

inline void add_kernel_functions(oc_plugin& plugin) {
  plugin.run = [](void*, const oc_call* call, oc_error* error) {
    return to_status(error, [&] { claim_of(call).run(Call(*call)); });
  };
  plugin.compile = [](void*, const oc_call* call, void** executable, oc_error* error) {
    return to_status(error, [&] { *executable = new Kernel(claim_of(call).compile(Call(*call))); });
  };
  plugin.execute = [](void*, void* executable, const oc_call* call, oc_error* error) {
    return to_status(error, [&] { (*static_cast<Kernel*>(executable))(Call(*call)); });
  };
  plugin.release = [](void*, void* executable) { delete static_cast<Kernel*>(executable); };
  plugin.synchronize = [](void* device, oc_error* error) {
    return to_status(error, [&] {
      if (const auto& wait = instance(device).device.synchronize) wait();
    });
  };
}

inline void add_memory_functions(oc_plugin& plugin) {
  plugin.allocate = [](void* device, uint64_t bytes, void** handle, oc_error* error) {
    return to_status(error, [&] { *handle = instance(device).memory->allocate(bytes); });
  };
  plugin.free = [](void* device, void* handle) { instance(device).memory->free(handle); };
  plugin.upload = [](void* device, void* handle, uint64_t offset, const void* source,
                     uint64_t bytes, oc_error* error) {
    return to_status(error,
                     [&] { instance(device).memory->upload(handle, offset, source, bytes); });
  };
  plugin.download = [](void* device, void* handle, uint64_t offset, void* target, uint64_t bytes,
                       oc_error* error) {
    return to_status(error,
                     [&] { instance(device).memory->download(handle, offset, target, bytes); });
  };
}

inline void add_tensor_memory_functions(oc_plugin& plugin) {
  plugin.upload_tensor = [](void* device, const oc_tensor* like, const void* source, void** handle,
                            oc_error* error) {
    return to_status(
        error, [&] { *handle = instance(device).tensor_memory->upload(Tensor(*like), source); });
  };
  plugin.download_tensor = [](void* device, const oc_tensor* tensor, void* target,
                              oc_error* error) {
    return to_status(error,
                     [&] { instance(device).tensor_memory->download(Tensor(*tensor), target); });
  };
  plugin.free = [](void* device, void* handle) { instance(device).tensor_memory->free(handle); };
}

}  // namespace detail

// The function table for a set-up function. The ABI gives create no context, so `set_up` is kept in
// a static: call this once per type of SetUp.
template <class SetUp>
oc_plugin make_plugin(const char* name, SetUp set_up) {
  using Returned = std::invoke_result_t<SetUp, Device&>;
  constexpr bool kOnHost = std::is_void_v<Returned>;
  constexpr bool kByBytes = std::is_convertible_v<Returned, std::shared_ptr<Memory>>;
  static const SetUp kept = set_up;

  oc_plugin plugin{};
  plugin.struct_size = OC_PLUGIN_SIZE;
  plugin.abi_major = OC_ABI_MAJOR;
  plugin.name = name;
  plugin.create = [](const oc_option* const* options, size_t count, void** device,
                     oc_error* error) {
    return to_status(error, [&] {
      auto made = std::make_unique<detail::Instance>(Options(options, count));
      if constexpr (kOnHost) {
        kept(made->device);
      } else if constexpr (kByBytes) {
        made->memory = kept(made->device);
      } else {
        made->tensor_memory = kept(made->device);
      }
      made->device.options.reject_unknown();
      made->description = detail::to_abi(made->device);
      for (Claim& claim : made->device.claims()) made->claims.push_back(detail::to_abi(claim));
      *device = made.release();
    });
  };
  plugin.destroy = [](void* device) { delete &detail::instance(device); };
  plugin.describe = [](void* device) -> const oc_description* {
    return &detail::instance(device).description;
  };
  plugin.claim = [](void* device, size_t index) -> const oc_claim* {
    const std::vector<oc_claim>& claims = detail::instance(device).claims;
    return index < claims.size() ? &claims[index] : nullptr;
  };
  detail::add_kernel_functions(plugin);
  if constexpr (kByBytes) {
    detail::add_memory_functions(plugin);
  } else if constexpr (!kOnHost) {
    detail::add_tensor_memory_functions(plugin);
  }
  return plugin;
}

}  // namespace opconform
