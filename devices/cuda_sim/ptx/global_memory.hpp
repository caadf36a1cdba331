// The GPU's memory, with every access checked.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

namespace opconform::ptx {

// Allocations lie very far apart, so a stray address still says which one it came from.
class GlobalMemory {
 public:
  static constexpr uint64_t kCapacity = uint64_t{1} << 30;

  // Aligned to 256 bytes and no more. Throws std::bad_alloc beyond the capacity.
  uint64_t allocate(uint64_t bytes);
  // These two throw a Fault for an address that is not, or no longer, allocated.
  void free(uint64_t address);
  std::byte* locate(uint64_t address, uint64_t bytes);

 private:
  struct Allocation {
    std::vector<std::byte> bytes;
    bool is_freed = false;
  };

  Allocation& allocation_near(uint64_t address);

  std::vector<Allocation> allocations_;
  std::deque<size_t> freed_;  // Oldest first.
  uint64_t used_ = 0;
};

}  // namespace opconform::ptx
