// A kernel that is ready to run, together with every function that it calls.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace opconform::ptx {

struct Instruction;
struct Thread;

// The registers that every thread starts with. Those of a vector have its x, y and z in a row.
enum FixedRegister : uint32_t {
  kZero,
  kDiscarded,
  kLane,
  kThreadIndex,
  kBlockSize = kThreadIndex + 3,
  kBlockIndex = kBlockSize + 3,
  kGridSize = kBlockIndex + 3,
  kFixedRegisters = kGridSize + 3
};

// A register plus a constant. That one form is a register, a number, an address and a label.
struct Operand {
  uint32_t slot = kZero;
  uint64_t constant = 0;
};

enum class Rounding : uint8_t { kNearest, kTowardZero, kDown, kUp };

// What an opcode and its modifiers mean.
struct Operation {
  void (*execute)(const Instruction&, Thread&) = nullptr;
  uint8_t operands = 0;
  Rounding rounding = Rounding::kNearest;
  bool flushes_subnormals = false;
  bool saturates = false;
};

struct Instruction : Operation {
  // It runs if this predicate has this value.
  uint32_t guard = kZero;
  bool runs_if = false;
  // Destinations first. The parts of a vector are operands of their own.
  std::array<Operand, 6> operand;
  std::string_view opcode;
};

// There is no recursion, so each function's registers and variables have a fixed place.
struct Program {
  struct Parameter {
    uint64_t offset;
    uint64_t bytes;
  };

  std::vector<Instruction> code;
  uint64_t entry = 0;
  std::vector<Parameter> parameters;
  uint32_t registers = kFixedRegisters;
  uint64_t parameter_bytes = 0;
  uint64_t local_bytes = 0;
  uint64_t shared_bytes = 0;
  uint64_t most_threads = 1024;
};

}  // namespace opconform::ptx
