// Moving values between registers, and to and from memory.
#include <cstring>
#include <string>

#include "devices/cuda_sim/ptx/addresses.hpp"
#include "devices/cuda_sim/ptx/errors.hpp"
#include "devices/cuda_sim/ptx/instructions/operations.hpp"

namespace opconform::ptx {
namespace {

// The state space that an instruction names. A function's own parameters are in local memory.
enum class Named { kGlobal, kConstant, kShared, kLocal, kParameter, kGeneric };

Named take_space(Opcode& opcode) {
  return static_cast<Named>(opcode.take_one_of({"global", "const", "shared", "local", "param"})
                                .value_or(static_cast<size_t>(Named::kGeneric)));
}

std::byte* within(std::span<std::byte> memory, uint64_t offset, uint64_t bytes, const char* name) {
  if (offset + bytes <= memory.size()) return &memory[offset];
  throw Fault("out of bounds: " + std::to_string(bytes) + " bytes at offset " +
              std::to_string(offset) + " of " + std::to_string(memory.size()) + " bytes of " +
              name);
}

std::byte* locate(Thread& thread, uint64_t address, uint32_t bytes, Access access) {
  if ((address & (bytes - 1)) != 0)
    throw Fault("an address that is not aligned to " + std::to_string(bytes) + " bytes");
  Surroundings& around = thread.surroundings;
  const Space space = space_of(address);
  const uint64_t offset = address - window_of(space);
  if (space == Space::kLocal) return within(thread.local, offset, bytes, "local memory");
  if (space == Space::kParameters) {
    if (access == Access::kWrite) throw Fault("a write to the kernel's parameters");
    return within(around.parameters, offset, bytes, "parameters");
  }
  std::byte* place = space == Space::kShared ? within(around.shared, offset, bytes, "shared memory")
                                             : around.global.locate(address, bytes);
  around.races.record(address, bytes, access);
  return place;
}

template <Named kNamed>
uint64_t address_in(const Thread& thread, const Operand& operand) {
  if (kNamed == Named::kShared) return window_of(Space::kShared) + thread.read<uint32_t>(operand);
  const auto address = thread.read<uint64_t>(operand);
  const Space space = space_of(address);
  // A host pointer is let through, to be reported as that.
  if ((kNamed == Named::kGlobal && space != Space::kGlobal && space != Space::kHost) ||
      (kNamed == Named::kLocal && space != Space::kLocal))
    throw Fault("an address in another state space");
  return address;
}

// A load's operands are its registers and then the address, and a store's the other way round.
template <class T, Named kNamed>
Operation accessing(bool loads, uint8_t count) {
  const auto load = [](const Instruction& instruction, Thread& thread) {
    const size_t parts = instruction.operands - 1;
    const uint64_t address = address_in<kNamed>(thread, instruction.operand[parts]);
    const std::byte* place = locate(thread, address, parts * sizeof(T), Access::kRead);
    for (size_t i = 0; i < parts; ++i) {
      T value;
      std::memcpy(&value, place + i * sizeof(T), sizeof(T));
      thread.write(instruction.operand[i], value);
    }
  };
  const auto store = [](const Instruction& instruction, Thread& thread) {
    const size_t parts = instruction.operands - 1;
    const uint64_t address = address_in<kNamed>(thread, instruction.operand[0]);
    std::byte* place = locate(thread, address, parts * sizeof(T), Access::kWrite);
    for (size_t i = 0; i < parts; ++i) {
      const T value = thread.read<T>(instruction.operand[1 + i]);
      std::memcpy(place + i * sizeof(T), &value, sizeof(T));
    }
  };
  return {loads ? +load : +store, static_cast<uint8_t>(count + 1)};
}

Operation load_or_store(Opcode& opcode) {
  // One thread runs at a time, so hints about caches mean nothing.
  opcode.take("volatile");
  opcode.take("nc");
  opcode.take_one_of({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  const bool loads = opcode.name() == "ld";
  const uint8_t count = opcode.take("v4") ? 4 : opcode.take("v2") ? 2 : 1;
  const Named named = take_space(opcode);
  return with_integer(opcode, opcode.take_type(), [&]<class T>(T) {
    if (named == Named::kShared) return accessing<T, Named::kShared>(loads, count);
    if (named == Named::kLocal) return accessing<T, Named::kLocal>(loads, count);
    if (named == Named::kGlobal || named == Named::kConstant)
      return accessing<T, Named::kGlobal>(loads, count);
    return accessing<T, Named::kGeneric>(loads, count);
  });
}

// Addresses are generic already, except those of shared memory.
Operation converting_address(Opcode& opcode) {
  const bool from_generic = opcode.take("to");
  if (!opcode.take("u64")) opcode.refuse();
  if (take_space(opcode) != Named::kShared) return computing([](uint64_t a) { return a; });
  if (from_generic) return computing([](uint64_t a) { return a - window_of(Space::kShared); });
  return computing([](uint64_t a) { return a + window_of(Space::kShared); });
}

template <class Half>
Operation joining_or_splitting(bool splits) {
  static constexpr int kShift = 8 * sizeof(Half);
  if (!splits) return computing([](Half low, Half high) { return uint64_t{high} << kShift | low; });
  return {[](const Instruction& instruction, Thread& thread) {
            const auto whole = thread.read<uint64_t>(instruction.operand[2]);
            thread.write(instruction.operand[0], static_cast<Half>(whole));
            thread.write(instruction.operand[1], static_cast<Half>(whole >> kShift));
          },
          3};
}

Operation moving(Opcode& opcode, OperandList operands) {
  const Type type = opcode.take_type();
  if (operands.count == 2) return computing([](uint64_t a) { return a; });
  if (type.bits == 64) return joining_or_splitting<uint32_t>(operands.starts_with_vector);
  if (type.bits == 32) return joining_or_splitting<uint16_t>(operands.starts_with_vector);
  opcode.refuse();
}

}  // namespace

Operation copy_operation() {
  return {
      [](const Instruction& instruction, Thread& thread) {
        const auto place = [&](size_t operand) {
          return &thread.local[instruction.operand[operand].constant - window_of(Space::kLocal)];
        };
        std::memcpy(place(0), place(1), instruction.operand[2].constant);
      },
      3};
}

Operation decode_movement(Opcode& opcode, OperandList operands) {
  if (opcode.name() == "mov") return moving(opcode, operands);
  if (opcode.name() == "cvta") return converting_address(opcode);
  return is_one_of(opcode.name(), {"ld", "st"}) ? load_or_store(opcode) : Operation{};
}

}  // namespace opconform::ptx
