// The memory of one compiled program.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "devices/kernels/array.hpp"

namespace opconform::ipu {

// How many consecutive elements each tile takes when `count` are spread over `tiles`.
int64_t elements_per_tile(int64_t count, int64_t tiles);

// Owns a program's variables. Each is cut into runs that go to consecutive tiles, starting after
// the previous variable's last, and each run is charged to its tile for the program's lifetime.
class TileMemory {
 public:
  static constexpr int64_t kBytesPerTile = int64_t{256} << 10;

  explicit TileMemory(int64_t tiles) : used_(tiles) {}

  // Throws Unsupported if a tile overflows.
  kernels::Array allocate(oc_dtype dtype, const Shape& shape);
  int64_t bytes_on(int64_t tile) const { return used_[tile]; }

 private:
  std::vector<int64_t> used_;
  size_t next_tile_ = 0;
  std::vector<std::unique_ptr<std::byte[]>> variables_;
};

}  // namespace opconform::ipu
