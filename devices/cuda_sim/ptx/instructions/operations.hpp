// Makes an Operation of a plain function, for the C++ type that an opcode names.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "devices/cuda_sim/ptx/instructions/instructions.hpp"
#include "devices/cuda_sim/ptx/thread.hpp"

namespace opconform::ptx {

template <class Function, class Result, class... Arguments>
Operation operation_of(Result (Function::* /*signature*/)(Arguments...) const) {
  return {[](const Instruction& instruction, Thread& thread) {
            [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
              thread.write(instruction.operand[0],
                           Function{}(thread.read<Arguments>(instruction.operand[1 + kIndex])...));
            }
            (std::index_sequence_for<Arguments...>{});
          },
          1 + sizeof...(Arguments)};
}

// The first operand gets the function of the others. It is a lambda without captures.
template <class Function>
Operation computing(Function /*function*/) {
  return operation_of(&Function::operator());
}

// These call `make` with a value of the type, if it is of their kind. Otherwise the opcode is
// refused.
template <class Make>
Operation with_float(const Opcode& opcode, Type type, Make make) {
  if (type.kind != Type::kFloat) opcode.refuse();
  return type.bits == 32 ? make(float{}) : make(double{});
}

// Floats are taken as their bits.
template <class Make>
Operation with_integer(const Opcode& opcode, Type type, Make make) {
  const bool is_signed = type.kind == Type::kSigned;
  if (type.bits == 8) return is_signed ? make(int8_t{}) : make(uint8_t{});
  if (type.bits == 16) return is_signed ? make(int16_t{}) : make(uint16_t{});
  if (type.bits == 32) return is_signed ? make(int32_t{}) : make(uint32_t{});
  if (type.bits == 64) return is_signed ? make(int64_t{}) : make(uint64_t{});
  opcode.refuse();
}

template <class Make>
Operation with_number(const Opcode& opcode, Type type, Make make) {
  return type.kind == Type::kFloat ? with_float(opcode, type, make)
                                   : with_integer(opcode, type, make);
}

inline bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace opconform::ptx
