// The whole simulated device.
#pragma once

#include <cstdint>
#include <opconform/call.hpp>
#include <opconform/memory.hpp>

#include "devices/kernels/catalogue.hpp"
#include "devices/xpu_sim/address_space.hpp"
#include "devices/xpu_sim/cluster.hpp"
#include "devices/xpu_sim/command_queue.hpp"

namespace opconform::xpu {

// Owns the memory, the cores and the queue. Handles are device addresses. Copies and free wait for
// the queue; launch does not.
class Card final : public Memory {
 public:
  static constexpr uint64_t kMemoryBytes = uint64_t{4} << 30;

  explicit Card(Gemm gemm) : cluster_(gemm) {}

  void* allocate(uint64_t bytes) override;
  void free(void* handle) noexcept override;
  void upload(void* handle, uint64_t offset, const void* source, uint64_t bytes) override;
  void download(void* handle, uint64_t offset, void* target, uint64_t bytes) override;

  void launch(const kernels::Op& op, const Call& call);
  void synchronize() { queue_.synchronize(); }

 private:
  class Launch;

  AddressSpace memory_{kMemoryBytes};
  Cluster cluster_;
  CommandQueue queue_;  // Last, because its commands free scratch memory as they are destroyed.
};

}  // namespace opconform::xpu
