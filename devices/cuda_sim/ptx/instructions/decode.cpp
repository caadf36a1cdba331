#include "devices/cuda_sim/ptx/instructions/instructions.hpp"

namespace opconform::ptx {
namespace {

Operation decode_by_family(Opcode& opcode, OperandList operands) {
  for (const auto family : {decode_control, decode_movement}) {
    if (const Operation operation = family(opcode, operands); operation.execute) return operation;
  }
  for (const auto family :
       {decode_approximation, decode_bitwise, decode_comparison, decode_conversion}) {
    if (const Operation operation = family(opcode); operation.execute) return operation;
  }
  return opcode.ends_in_float() ? decode_float_arithmetic(opcode)
                                : decode_integer_arithmetic(opcode);
}

}  // namespace

Operation decode(std::string_view text, OperandList operands) {
  Opcode opcode(text);
  const Operation operation = decode_by_family(opcode, operands);
  if (operation.execute == nullptr || !opcode.is_understood() ||
      operation.operands != operands.count)
    opcode.refuse();
  return operation;
}

}  // namespace opconform::ptx
