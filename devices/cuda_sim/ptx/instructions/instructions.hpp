// The instruction set. Each file here decodes and executes one family of it.
#pragma once

#include <cstddef>
#include <string_view>

#include "devices/cuda_sim/ptx/opcode.hpp"
#include "devices/cuda_sim/ptx/program.hpp"
#include "devices/cuda_sim/ptx/races.hpp"

namespace opconform::ptx {

// Some opcodes mean different things with different operands.
struct OperandList {
  size_t count = 0;
  bool starts_with_vector = false;
};

// Declined unless the opcode, each of its modifiers and the number of operands are all known.
Operation decode(std::string_view text, OperandList operands);

// What the assembler makes of branches and calls. The operands are in brackets.
Operation jump_operation();  // (target)
Operation call_operation();  // (register for the return address, target)
Operation copy_operation();  // (target, source, bytes), within local memory

// The families. Each gives an empty Operation for an opcode that is not its own.
Operation decode_approximation(Opcode& opcode);
Operation decode_bitwise(Opcode& opcode);
Operation decode_comparison(Opcode& opcode);
Operation decode_control(Opcode& opcode, OperandList operands);
Operation decode_conversion(Opcode& opcode);
Operation decode_float_arithmetic(Opcode& opcode);
Operation decode_integer_arithmetic(Opcode& opcode);
Operation decode_movement(Opcode& opcode, OperandList operands);

}  // namespace opconform::ptx
