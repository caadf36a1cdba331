// What an instruction works on.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "devices/cuda_sim/ptx/global_memory.hpp"
#include "devices/cuda_sim/ptx/program.hpp"
#include "devices/cuda_sim/ptx/races.hpp"

namespace opconform::ptx {

// What the threads of the running block have in common.
struct Surroundings {
  GlobalMemory& global;
  std::span<std::byte> parameters;
  bool perturbs_approximations;
  std::vector<std::byte> shared;
  RaceDetector races;
};

enum class ThreadState : uint8_t { kRunning, kAtShuffle, kAtWarpBarrier, kAtBlockBarrier, kExited };

template <class Float>
using BitsOf = std::conditional_t<sizeof(Float) == 4, uint32_t, uint64_t>;

struct Thread {
  // A register has 64 bits whatever its type. Reading takes the low ones, and writing extends them.
  template <class T>
  T read(const Operand& operand) const {
    const uint64_t bits = registers[operand.slot] + operand.constant;
    if constexpr (std::is_floating_point_v<T>) {
      return std::bit_cast<T>(static_cast<BitsOf<T>>(bits));
    } else {
      return static_cast<T>(bits);
    }
  }

  template <class T>
  void write(const Operand& operand, T value) {
    if constexpr (std::is_floating_point_v<T>) {
      registers[operand.slot] = std::bit_cast<BitsOf<T>>(value);
    } else {
      registers[operand.slot] =
          static_cast<uint64_t>(value);  // NOLINT(bugprone-signed-char-misuse)
    }
  }

  Surroundings& surroundings;
  std::vector<uint64_t> registers;
  std::vector<std::byte> local;
  uint32_t index = 0;  // Within its block.
  uint64_t next = 0;   // In the program's code.
  ThreadState state = ThreadState::kRunning;
  bool carry = false;

  // While it waits for other lanes: which ones, and in a shuffle what it gives and whose it takes.
  uint32_t awaited_lanes = 0;
  uint32_t offered = 0;
  uint32_t source_lane = 0;
};

}  // namespace opconform::ptx
