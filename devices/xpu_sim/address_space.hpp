// The device's global memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>

namespace opconform::xpu {

// A device address. It is not a valid host pointer, so a host that dereferences one faults.
using Address = uint64_t;

// Owns every allocation until it is freed.
class AddressSpace {
 public:
  static constexpr uint64_t kAlignment = 64;

  explicit AddressSpace(uint64_t capacity) : available_(capacity) {}

  // Throws Unsupported when the memory is full.
  Address allocate(uint64_t bytes);
  void free(Address address) noexcept;
  // Where the simulation keeps these bytes. Throws unless they lie within one allocation.
  std::byte* translate(Address address, uint64_t bytes) const;

 private:
  struct Allocation {
    std::unique_ptr<std::byte[]> cells;
    uint64_t bytes;
  };

  std::map<Address, Allocation> allocations_;
  Address next_ = 0x5a00'0000'0000'0000;  // Never reused, so a stale address is caught.
  uint64_t available_;
};

}  // namespace opconform::xpu
