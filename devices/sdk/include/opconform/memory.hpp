// Memory for devices whose tensors do not live in the host's. A set-up function returns one of
// these in a std::shared_ptr; the plugin shares ownership of it until the device is destroyed.
#pragma once

#include <cstdint>
#include <opconform/tensor.hpp>

namespace opconform {

// Byte-addressed device memory. A handle may be opaque, but not null.
class Memory {
 public:
  virtual ~Memory() = default;

  // The host owns the handle until it calls free. May throw Unsupported.
  virtual void* allocate(uint64_t bytes) = 0;
  virtual void free(void* handle) noexcept = 0;
  // The host reuses `source` and reads `target` as soon as these return.
  virtual void upload(void* handle, uint64_t offset, const void* source, uint64_t bytes) = 0;
  virtual void download(void* handle, uint64_t offset, void* target, uint64_t bytes) = 0;
};

// Memory in a layout of the device's own, moved a whole tensor at a time. Host data is row-major.
class TensorMemory {
 public:
  virtual ~TensorMemory() = default;

  // Makes a tensor with the dtype and shape of `like`. The host owns the handle until it calls
  // free.
  virtual void* upload(const Tensor& like, const void* source) = 0;
  virtual void download(const Tensor& tensor, void* target) = 0;
  virtual void free(void* handle) noexcept = 0;
};

}  // namespace opconform
