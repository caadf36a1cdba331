// What the modifiers of floating-point instructions do: .rn, .rz, .rm, .rp, .ftz and .sat.
#pragma once

#include <cfenv>
#include <cmath>
#include <limits>

#include "devices/cuda_sim/ptx/instructions/operations.hpp"

namespace opconform::ptx {

// Whatever NaN goes into a float instruction, this one comes out.
inline constexpr float kCanonicalNan = std::bit_cast<float>(0x7fffffff);

template <class T>
T flushed(T value) {
  return std::abs(value) < std::numeric_limits<T>::min() ? std::copysign(T{0}, value) : value;
}

// Only floats are flushed, not doubles.
template <class T>
T source_of(const Instruction& instruction, const Thread& thread, size_t operand) {
  const T value = thread.read<T>(instruction.operand[operand]);
  if constexpr (std::is_same_v<T, float>) {
    if (instruction.flushes_subnormals) return flushed(value);
  }
  return value;
}

template <class T>
void write_float(const Instruction& instruction, Thread& thread, T value) {
  if (instruction.saturates) value = value > 0 ? std::min(value, T{1}) : T{0};
  if constexpr (std::is_same_v<T, float>) {
    if (instruction.flushes_subnormals) value = flushed(value);
    if (std::isnan(value)) value = kCanonicalNan;
  }
  thread.write(instruction.operand[0], value);
}

template <class Function, class... Arguments>
auto rounded(Rounding rounding, Function function, Arguments... arguments) {
  if (rounding == Rounding::kNearest) return function(arguments...);
  std::fesetround(rounding == Rounding::kDown ? FE_DOWNWARD
                  : rounding == Rounding::kUp ? FE_UPWARD
                                              : FE_TOWARDZERO);
  // Without volatile, the compiler may move the arithmetic to where the mode is the usual one.
  const volatile auto result = [&](volatile Arguments*... held) {
    return function(*held...);
  }(&arguments...);
  std::fesetround(FE_TONEAREST);
  return static_cast<decltype(function(arguments...))>(result);
}

template <class Function, class Result, class... Arguments>
Operation rounding_operation_of(Result (Function::* /*signature*/)(Arguments...) const) {
  return {[](const Instruction& instruction, Thread& thread) {
            [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
              const Result result =
                  rounded(instruction.rounding, Function{},
                          source_of<Arguments>(instruction, thread, 1 + kIndex)...);
              if constexpr (std::is_floating_point_v<Result>) {
                write_float(instruction, thread, result);
              } else {
                thread.write(instruction.operand[0], result);
              }
            }
            (std::index_sequence_for<Arguments...>{});
          },
          1 + sizeof...(Arguments)};
}

// Like `computing`, under the opcode's modifiers. Those that round to a whole number, such as .rzi,
// set the same modes.
template <class Function>
Operation computing_floats(Opcode& opcode, Function /*function*/) {
  Operation operation = rounding_operation_of(&Function::operator());
  const size_t mode =
      opcode.take_one_of({"rn", "rz", "rm", "rp", "rni", "rzi", "rmi", "rpi"}).value_or(0);
  operation.rounding = static_cast<Rounding>(mode % 4);
  operation.flushes_subnormals = opcode.take("ftz");
  operation.saturates = opcode.take("sat");
  return operation;
}

}  // namespace opconform::ptx
