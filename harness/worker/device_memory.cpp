#include "harness/worker/device_memory.hpp"

#include <new>

namespace opconform::worker {

DeviceMemory::DeviceMemory(const Plugin& plugin, uint64_t bytes) : plugin_(plugin) {
  if (plugin.api().allocate != nullptr) {
    checked(plugin.api().allocate, plugin.device(), bytes, &memory_);
    if (memory_ == nullptr) throw PluginError(OC_ERROR, "allocate succeeded, but gave NULL");
    return;
  }
  // Aligned by hand, since an aligned allocation costs several plain ones.
  size_t room = bytes + plugin.alignment();
  host_block_.reset(new (std::nothrow) std::byte[room]);
  if (!host_block_) throw PluginError(OC_UNSUPPORTED, "the host has too little memory");
  memory_ = host_block_.get();
  std::align(plugin.alignment(), bytes, memory_, room);
}

DeviceMemory::~DeviceMemory() {
  if (!host_block_) plugin_.api().free(plugin_.device(), memory_);
}

void* DeviceMemory::tensor_data(int64_t guard) const {
  return plugin_.api().allocate != nullptr ? memory_ : static_cast<uint8_t*>(memory_) + guard;
}

void DeviceMemory::write(uint64_t offset, std::span<const uint8_t> bytes) const {
  if (plugin_.api().upload != nullptr)
    return checked(plugin_.api().upload, plugin_.device(), memory_, offset, bytes.data(),
                   bytes.size());
  std::memcpy(static_cast<uint8_t*>(memory_) + offset, bytes.data(), bytes.size());
}

void DeviceMemory::read(uint64_t offset, std::span<uint8_t> bytes) const {
  if (plugin_.api().download != nullptr)
    return checked(plugin_.api().download, plugin_.device(), memory_, offset, bytes.data(),
                   bytes.size());
  std::memcpy(bytes.data(), static_cast<uint8_t*>(memory_) + offset, bytes.size());
}

}  // namespace opconform::worker
