#include "devices/cuda_sim/ptx/global_memory.hpp"

#include <new>
#include <string>

#include "devices/cuda_sim/ptx/addresses.hpp"
#include "devices/cuda_sim/ptx/errors.hpp"

namespace opconform::ptx {
namespace {

// Each allocation has a range of addresses to itself, and starts near the middle of it.
constexpr uint64_t kRange = uint64_t{1} << 38;
constexpr uint64_t kStart = kRange / 2 + 256;
// So many later frees must come before a range is used again.
constexpr size_t kQuarantine = 1 << 16;

size_t range_number(uint64_t address) { return (address - window_of(Space::kGlobal)) / kRange; }
int64_t offset_in_allocation(uint64_t address) { return address % kRange - kStart; }

}  // namespace

uint64_t GlobalMemory::allocate(uint64_t bytes) {
  if (bytes > kCapacity - used_) throw std::bad_alloc();
  Allocation made{std::vector(bytes, kUnwritten)};
  size_t number = allocations_.size();
  if (freed_.size() > kQuarantine) {
    number = freed_.front();
    freed_.pop_front();
  } else {
    allocations_.emplace_back();
  }
  allocations_[number] = std::move(made);
  used_ += bytes;
  return window_of(Space::kGlobal) + number * kRange + kStart;
}

void GlobalMemory::free(uint64_t address) {
  Allocation& allocation = allocation_near(address);
  if (offset_in_allocation(address) != 0) throw Fault("not the start of an allocation");
  used_ -= allocation.bytes.size();
  allocation = {.is_freed = true};
  freed_.push_back(range_number(address));
}

std::byte* GlobalMemory::locate(uint64_t address, uint64_t bytes) {
  std::vector<std::byte>& held = allocation_near(address).bytes;
  const int64_t offset = offset_in_allocation(address);
  if (offset < 0 || bytes > held.size() || static_cast<uint64_t>(offset) > held.size() - bytes) {
    throw Fault("out of bounds: " + std::to_string(bytes) + " bytes at offset " +
                std::to_string(offset) + " of an allocation of " + std::to_string(held.size()));
  }
  return held.data() + offset;
}

GlobalMemory::Allocation& GlobalMemory::allocation_near(uint64_t address) {
  if (address == 0) throw Fault("a null pointer");
  if (space_of(address) == Space::kHost) throw Fault("a host pointer");
  if (range_number(address) >= allocations_.size()) throw Fault("an address of no allocation");
  Allocation& allocation = allocations_[range_number(address)];
  if (allocation.is_freed) throw Fault("memory that has been freed");
  return allocation;
}

}  // namespace opconform::ptx
