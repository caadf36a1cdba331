#include "devices/cuda_sim/ptx/grid.hpp"

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "devices/cuda_sim/ptx/addresses.hpp"
#include "devices/cuda_sim/ptx/errors.hpp"
#include "devices/cuda_sim/ptx/thread.hpp"

namespace opconform::ptx {
namespace {

constexpr Extents kLargestGrid{INT32_MAX, 65535, 65535};
constexpr Extents kLargestBlock{1024, 1024, 64};
constexpr uint64_t kMostSharedBytes = 48 << 10;

uint64_t volume(const Extents& extents) { return uint64_t{extents[0]} * extents[1] * extents[2]; }

Extents unravel(uint64_t index, const Extents& extents) {
  const auto [x, y, z] = extents;
  return {static_cast<uint32_t>(index % x), static_cast<uint32_t>(index / x % y),
          static_cast<uint32_t>(index / x / y)};
}

class Scheduler {
 public:
  Scheduler(const Program& program, Launch& launch, GlobalMemory& memory, Freedoms freedoms,
            Budget& budget)
      : program_(program),
        launch_(launch),
        reverses_(freedoms.reverses_order),
        budget_(budget),
        surroundings_{memory, launch.parameters, freedoms.perturbs_approximations},
        threads_(volume(launch.block)) {}

  void run() {
    const uint64_t blocks = volume(launch_.grid);
    const uint64_t spent_before = budget_.spent();
    for (uint64_t done = 0; done < blocks; ++done) {
      // Giving up as soon as the outcome is clear keeps a declined launch cheap.
      if (done > 0)
        budget_.require(1.0 * (budget_.spent() - spent_before) / done * (blocks - done));
      block_ = in_order(done, blocks);
      run_block();
    }
  }

 private:
  uint64_t in_order(uint64_t turn, uint64_t count) const {
    return reverses_ ? count - 1 - turn : turn;
  }

  void run_block() {
    surroundings_.shared.assign(program_.shared_bytes, kUnwritten);
    surroundings_.races.begin_block();
    for (size_t turn = 0; turn < threads_.size(); ++turn)
      resume(start(in_order(turn, threads_.size())));
    while (alive_ > 0) {
      if (!release_warps()) release_block();
      for (size_t turn = 0; turn < threads_.size(); ++turn) {
        Thread* thread = threads_[in_order(turn, threads_.size())].get();
        if (thread != nullptr && thread->state == ThreadState::kRunning) resume(*thread);
      }
    }
  }

  // Most kernels never wait, so all their threads use the same registers, one after another.
  Thread& start(uint32_t index) {
    if (spare_.empty()) {
      spare_.push_back(
          std::make_unique<Thread>(Thread{surroundings_, std::vector<uint64_t>(program_.registers),
                                          std::vector(program_.local_bytes, kUnwritten)}));
    }
    Thread& thread = *(threads_[index] = std::move(spare_.back()));
    spare_.pop_back();
    ++alive_;
    thread.index = index;
    thread.next = program_.entry;
    thread.state = ThreadState::kRunning;
    thread.registers[kLane] = index % kWarpSize;
    std::ranges::copy(unravel(index, launch_.block), &thread.registers[kThreadIndex]);
    std::ranges::copy(launch_.block, &thread.registers[kBlockSize]);
    std::ranges::copy(unravel(block_, launch_.grid), &thread.registers[kBlockIndex]);
    std::ranges::copy(launch_.grid, &thread.registers[kGridSize]);
    return thread;
  }

  void resume(Thread& thread) {
    surroundings_.races.begin_turn(thread.index);
    const Instruction* const code = program_.code.data();
    const uint64_t* const registers = thread.registers.data();
    uint64_t executed = 0;
    try {
      for (; thread.state == ThreadState::kRunning; ++executed) {
        const Instruction& instruction = code[thread.next++];
        if ((registers[instruction.guard] != 0) == instruction.runs_if)
          instruction.execute(instruction, thread);
      }
    } catch (const Fault& fault) {
      fail(thread, fault.what());
    }
    unpaid_ += executed;
    if (thread.state != ThreadState::kExited) return;
    --alive_;
    spare_.push_back(std::move(threads_[thread.index]));
    budget_.spend(std::exchange(unpaid_, 0));
  }

  // False if no thread can go on that way.
  bool release_warps() {
    bool any = false;
    for (size_t first = 0; first < threads_.size(); first += kWarpSize) {
      const auto warp =
          std::span(threads_).subspan(first, std::min<size_t>(kWarpSize, threads_.size() - first));
      for (const auto& thread : warp) {
        if (thread && (thread->state == ThreadState::kAtShuffle ||
                       thread->state == ThreadState::kAtWarpBarrier))
          any |= release_lanes(warp, *thread);
      }
    }
    return any;
  }

  // Threads that have exited are not waited for.
  bool release_lanes(std::span<const std::unique_ptr<Thread>> warp, const Thread& waiting) {
    const uint32_t lanes = waiting.awaited_lanes;
    const ThreadState state = waiting.state;
    if ((lanes >> waiting.index % kWarpSize & 1) == 0) fail(waiting, "its mask leaves it out");
    std::array<Thread*, kWarpSize> members{};
    for (size_t lane = 0; lane < warp.size(); ++lane) {
      if ((lanes >> lane & 1) == 0 || !warp[lane]) continue;
      if (warp[lane]->state != state || warp[lane]->awaited_lanes != lanes) return false;
      members[lane] = warp[lane].get();
    }
    for (Thread* member : members) {
      if (member == nullptr) continue;
      if (state == ThreadState::kAtShuffle) {
        const Thread* source = members[member->source_lane];
        member->write(last_instruction(*member).operand[0],
                      source != nullptr ? source->offered : UINT32_MAX);
      } else {
        surroundings_.races.pass_warp_barrier(member->index, lanes);
      }
      member->state = ThreadState::kRunning;
    }
    return true;
  }

  void release_block() {
    const Thread* first = nullptr;
    for (const auto& thread : threads_) {
      if (!thread) continue;
      if (first == nullptr) first = thread.get();
      if (thread->state != ThreadState::kAtBlockBarrier)
        fail(*thread, "a deadlock: it waits for lanes that wait elsewhere");
      if (thread->next != first->next)
        fail(*thread, "thread " + std::to_string(first->index) + " waits at another barrier");
      thread->state = ThreadState::kRunning;
    }
    surroundings_.races.pass_block_barrier();
  }

  const Instruction& last_instruction(const Thread& thread) const {
    return program_.code[thread.next - 1];
  }

  [[noreturn]] void fail(const Thread& thread, const std::string& what) const {
    throw Fault(what + " (" + std::string(last_instruction(thread).opcode) + " in thread " +
                std::to_string(thread.index) + " of block " + std::to_string(block_) + ")");
  }

  const Program& program_;
  const Launch& launch_;
  bool reverses_;
  Budget& budget_;
  Surroundings surroundings_;
  uint64_t block_ = 0;
  std::vector<std::unique_ptr<Thread>> threads_;  // Null before a thread starts and after it exits.
  std::vector<std::unique_ptr<Thread>> spare_;
  size_t alive_ = 0;
  uint64_t unpaid_ = 0;
};

}  // namespace

void Budget::require(double instructions) const {
  if (instructions <= static_cast<double>(limit_ - spent_)) return;
  throw Declined("too long to interpret: more than " + std::to_string(limit_) + " instructions");
}

void Budget::spend(uint64_t instructions) {
  require(static_cast<double>(instructions));
  spent_ += instructions;
}

bool is_within_limits(const Program& program, const Launch& launch, uint64_t dynamic_shared_bytes) {
  for (size_t axis = 0; axis < 3; ++axis) {
    if (launch.grid[axis] > kLargestGrid[axis] || launch.block[axis] > kLargestBlock[axis])
      return false;
  }
  return volume(launch.grid) > 0 && volume(launch.block) > 0 &&
         volume(launch.block) <= std::min<uint64_t>(program.most_threads, kLargestBlock[0]) &&
         program.shared_bytes + dynamic_shared_bytes <= kMostSharedBytes;
}

void run_grid(const Program& program, Launch launch, GlobalMemory& memory, Freedoms freedoms,
              Budget& budget) {
  Scheduler(program, launch, memory, freedoms, budget).run();
}

}  // namespace opconform::ptx
