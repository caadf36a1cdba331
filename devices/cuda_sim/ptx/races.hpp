// Finds data races in one launch, whether or not the order of threads lets them spoil a result.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace opconform::ptx {

inline constexpr uint32_t kWarpSize = 32;

enum class Access : uint8_t { kRead, kWrite };

// Two threads race if they touch the same byte, one of them writes it, and no barrier that both
// took part in lies between. Threads run in turns, and each byte remembers the turns in which it
// was written and read.
class RaceDetector {
 public:
  void begin_block();
  // `thread` counts within its block.
  void begin_turn(uint32_t thread);
  void pass_block_barrier();
  void pass_warp_barrier(uint32_t thread, uint32_t lanes);
  // An aligned access in the current turn, to global or shared memory. A race is a Fault.
  void record(uint64_t address, uint32_t bytes, Access access);

 private:
  using Turn = uint32_t;  // From 1 on; 0 is before the launch.
  struct History {
    Turn write = 0;
    Turn read = 0;
  };
  static constexpr uint64_t kPageBytes = 128;

  Turn upcoming_turn() const { return after_barrier_ + threads_since_barrier_.size(); }
  bool happened_before(Turn turn, bool in_shared_memory) const;
  [[noreturn]] void report(Turn other, const char* verb) const;

  std::unordered_map<uint64_t, std::array<History, kPageBytes>> pages_;
  Turn first_of_block_ = 1;
  Turn after_barrier_ = 1;
  std::vector<uint32_t> threads_since_barrier_;  // Whose each turn was.
  // By thread and lane, the first turn after the last warp barrier that the two shared.
  std::unordered_map<uint32_t, std::array<Turn, kWarpSize>> after_warp_barrier_;
};

}  // namespace opconform::ptx
