#include "devices/ipu_sim/tile_memory.hpp"

#include <algorithm>
#include <opconform/errors.hpp>
#include <string>

namespace opconform::ipu {

int64_t elements_per_tile(int64_t count, int64_t tiles) {
  constexpr int64_t kGrain = 96;  // Shorter runs cost more to exchange than to compute.
  return std::max(kGrain, (count + tiles - 1) / tiles);
}

kernels::Array TileMemory::allocate(oc_dtype dtype, const Shape& shape) {
  kernels::Array array = kernels::Array::dense(nullptr, dtype, shape);
  const int64_t count = array.size();
  const int64_t run = elements_per_tile(count, static_cast<int64_t>(used_.size()));
  for (int64_t first = 0; first < count; first += run) {
    int64_t& used = used_[next_tile_];
    used += std::min(run, count - first) * OC_DTYPE_BYTES(dtype);
    if (used > kBytesPerTile) {
      throw Unsupported("out of tile memory: with " + std::string(dtype_name(dtype)) + " " +
                        to_string(shape) + ", tile " + std::to_string(next_tile_) + " needs " +
                        std::to_string(used) + " of " + std::to_string(kBytesPerTile) + " bytes");
    }
    next_tile_ = (next_tile_ + 1) % used_.size();
  }
  array.memory = variables_.emplace_back(std::make_unique<std::byte[]>(array.bytes())).get();
  return array;
}

}  // namespace opconform::ipu
