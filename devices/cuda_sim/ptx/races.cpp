#include "devices/cuda_sim/ptx/races.hpp"

#include <span>
#include <string>

#include "devices/cuda_sim/ptx/addresses.hpp"
#include "devices/cuda_sim/ptx/errors.hpp"

namespace opconform::ptx {

void RaceDetector::begin_block() {
  pass_block_barrier();
  first_of_block_ = after_barrier_;
}

void RaceDetector::begin_turn(uint32_t thread) { threads_since_barrier_.push_back(thread); }

void RaceDetector::pass_block_barrier() {
  after_barrier_ = upcoming_turn();
  threads_since_barrier_.clear();
}

void RaceDetector::pass_warp_barrier(uint32_t thread, uint32_t lanes) {
  std::array<Turn, kWarpSize>& by_lane = after_warp_barrier_[thread];
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    if ((lanes >> lane & 1) != 0) by_lane[lane] = upcoming_turn();
  }
}

void RaceDetector::record(uint64_t address, uint32_t bytes, Access access) {
  const bool is_shared = space_of(address) == Space::kShared;
  const Turn now = upcoming_turn() - 1;
  for (History& byte :
       std::span(pages_[address / kPageBytes]).subspan(address % kPageBytes, bytes)) {
    if (!happened_before(byte.write, is_shared)) report(byte.write, "wrote");
    const bool is_after_read = happened_before(byte.read, is_shared);
    if (access == Access::kWrite) {
      if (!is_after_read) report(byte.read, "read");
      byte.write = now;
    } else if (is_after_read) {
      byte.read = now;  // Otherwise the earlier read is kept, since this thread may go on to write.
    }
  }
}

bool RaceDetector::happened_before(Turn turn, bool in_shared_memory) const {
  if (turn == 0) return true;
  if (turn < first_of_block_) return in_shared_memory;  // Each block has its own.
  if (turn < after_barrier_) return true;
  const uint32_t self = threads_since_barrier_.back();
  const uint32_t other = threads_since_barrier_[turn - after_barrier_];
  if (other == self) return true;
  const auto barriers = after_warp_barrier_.find(self);
  return other / kWarpSize == self / kWarpSize && barriers != after_warp_barrier_.end() &&
         turn < barriers->second[other % kWarpSize];
}

void RaceDetector::report(Turn other, const char* verb) const {
  if (other < first_of_block_)
    throw Fault(std::string("a race: another block ") + verb + " the same bytes");
  throw Fault("a race: thread " + std::to_string(threads_since_barrier_[other - after_barrier_]) +
              " " + verb + " the same bytes, with no barrier between");
}

}  // namespace opconform::ptx
