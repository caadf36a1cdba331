// Jumps, and the instructions at which a thread stops. The scheduler lets it go on.
#include "devices/cuda_sim/ptx/errors.hpp"
#include "devices/cuda_sim/ptx/instructions/operations.hpp"

namespace opconform::ptx {
namespace {

enum class Shuffle { kUp, kDown, kButterfly, kIndexed };

// The operands are the result, an optional predicate, the value, the distance or lane, the limits,
// and the mask. A lane whose source would be outside its segment of the warp keeps its own value.
template <Shuffle kMode>
void shuffle(const Instruction& instruction, Thread& thread) {
  const Operand* sources = &instruction.operand[instruction.operands - 4];
  const int lane = thread.index % kWarpSize;
  const int distance = thread.read<int>(sources[1]) & 31;
  const int clamp = thread.read<int>(sources[2]) & 31;
  const int segment_bits = thread.read<int>(sources[2]) >> 8 & 31;
  const int segment = lane & segment_bits;
  const int limit = segment | (clamp & ~segment_bits);
  const int source = kMode == Shuffle::kUp          ? lane - distance
                     : kMode == Shuffle::kDown      ? lane + distance
                     : kMode == Shuffle::kButterfly ? lane ^ distance
                                                    : segment | (distance & ~segment_bits);
  const bool is_in_range = kMode == Shuffle::kUp ? source >= limit : source <= limit;
  thread.offered = thread.read<uint32_t>(sources[0]);
  thread.awaited_lanes = thread.read<uint32_t>(sources[3]);
  thread.source_lane = is_in_range ? source : lane;
  if (instruction.operands == 6) thread.write(instruction.operand[1], is_in_range);
  thread.state = ThreadState::kAtShuffle;
}

Operation shuffling(Opcode& opcode, OperandList operands) {
  const std::array modes{shuffle<Shuffle::kUp>, shuffle<Shuffle::kDown>,
                         shuffle<Shuffle::kButterfly>, shuffle<Shuffle::kIndexed>};
  const std::optional<size_t> mode = opcode.take_one_of({"up", "down", "bfly", "idx"});
  if (!mode || !opcode.take("sync") || !opcode.take("b32")) opcode.refuse();
  return {modes[*mode], static_cast<uint8_t>(operands.count == 6 ? 6 : 5)};
}

Operation barrier(Opcode& opcode) {
  if (!opcode.take("sync")) opcode.refuse();
  if (!opcode.take("warp"))
    return {[](const Instruction&, Thread& thread) { thread.state = ThreadState::kAtBlockBarrier; },
            1};
  return {[](const Instruction& instruction, Thread& thread) {
            thread.awaited_lanes = thread.read<uint32_t>(instruction.operand[0]);
            thread.state = ThreadState::kAtWarpBarrier;
          },
          1};
}

}  // namespace

Operation jump_operation() {
  return {[](const Instruction& instruction, Thread& thread) {
            thread.next = thread.read<uint64_t>(instruction.operand[0]);
          },
          1};
}

Operation call_operation() {
  return {[](const Instruction& instruction, Thread& thread) {
            thread.write(instruction.operand[0], thread.next);
            thread.next = instruction.operand[1].constant;
          },
          2};
}

Operation decode_control(Opcode& opcode, OperandList operands) {
  const std::string_view name = opcode.name();
  if (name == "shfl") return shuffling(opcode, operands);
  if (name == "bar") return barrier(opcode);
  if (name == "exit")
    return {[](const Instruction&, Thread& thread) { thread.state = ThreadState::kExited; }};
  if (name == "trap") return {[](const Instruction&, Thread&) { throw Fault("a trap"); }};
  // It lets launches overlap, which here they never do.
  if (name == "griddepcontrol" && opcode.take_one_of({"launch_dependents", "wait"}))
    return {[](const Instruction&, Thread&) {}};
  return {};
}

}  // namespace opconform::ptx
