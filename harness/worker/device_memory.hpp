#pragma once

#include <memory>
#include <span>

#include "harness/worker/plugin.hpp"

namespace opconform::worker {

/// Bytes in the plugin's own memory, or in the host's if it has none. All throw PluginError.
class DeviceMemory {
 public:
  /// Borrows `plugin`, which must not be one that moves whole tensors.
  DeviceMemory(const Plugin& plugin, uint64_t bytes);
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory();

  /// The `data` field of a tensor that starts `guard` bytes into this memory.
  [[nodiscard]] void* tensor_data(int64_t guard) const;

  /// Null if the memory is the plugin's own.
  [[nodiscard]] uint8_t* on_host() const {
    return plugin_.api().allocate == nullptr ? static_cast<uint8_t*>(memory_) : nullptr;
  }
  void write(uint64_t offset, std::span<const uint8_t> bytes) const;
  void read(uint64_t offset, std::span<uint8_t> bytes) const;

 private:
  const Plugin& plugin_;
  std::unique_ptr<std::byte[]> host_block_;
  void* memory_ = nullptr;
};

}  // namespace opconform::worker
