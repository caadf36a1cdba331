#include "devices/xpu_sim/address_space.hpp"

#include <iterator>
#include <opconform/errors.hpp>
#include <stdexcept>
#include <string>

namespace opconform::xpu {

Address AddressSpace::allocate(uint64_t bytes) {
  if (bytes > available_) {
    throw Unsupported("out of device memory: " + std::to_string(bytes) + " bytes wanted, " +
                      std::to_string(available_) + " free");
  }
  const Address address = next_;
  allocations_[address] = {std::make_unique_for_overwrite<std::byte[]>(bytes), bytes};
  next_ += (bytes / kAlignment + 1) * kAlignment;
  available_ -= bytes;
  return address;
}

void AddressSpace::free(Address address) noexcept {
  if (const auto removed = allocations_.extract(address)) available_ += removed.mapped().bytes;
}

std::byte* AddressSpace::translate(Address address, uint64_t bytes) const {
  const auto after = allocations_.upper_bound(address);
  if (after != allocations_.begin()) {
    const auto& [start, allocation] = *std::prev(after);
    const uint64_t offset = address - start;
    if (offset <= allocation.bytes && bytes <= allocation.bytes - offset) {
      return allocation.cells.get() + offset;
    }
  }
  throw std::out_of_range("address fault: " + std::to_string(bytes) +
                          " bytes that are not within one allocation");
}

}  // namespace opconform::xpu
