// Runs a launch: block after block, and in a block one thread at a time, each until it must wait.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "devices/cuda_sim/ptx/global_memory.hpp"
#include "devices/cuda_sim/ptx/program.hpp"

namespace opconform::ptx {

// x, y and z.
using Extents = std::array<uint32_t, 3>;

struct Launch {
  Extents grid{1, 1, 1};
  Extents block{1, 1, 1};
  std::vector<std::byte> parameters;
};

// The choices that a GPU is free to make either way.
struct Freedoms {
  bool reverses_order = false;  // Of blocks, and of the threads in each.
  bool perturbs_approximations = false;
};

// How much more work may be done, in instructions.
class Budget {
 public:
  explicit Budget(uint64_t limit) : limit_(limit) {}

  // Both throw Declined if that much is not left.
  void require(double instructions) const;
  void spend(uint64_t instructions);
  uint64_t spent() const { return spent_; }

 private:
  uint64_t limit_;
  uint64_t spent_ = 0;
};

// Whether a GPU would accept these extents for this kernel.
bool is_within_limits(const Program& program, const Launch& launch, uint64_t dynamic_shared_bytes);

// The budget is consulted only when a thread has ended, so an endless loop hangs, as on a GPU, and
// is not declined.
void run_grid(const Program& program, Launch launch, GlobalMemory& memory, Freedoms freedoms,
              Budget& budget);

}  // namespace opconform::ptx
