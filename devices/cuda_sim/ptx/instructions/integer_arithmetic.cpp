// Integer arithmetic, which wraps.
#include "devices/cuda_sim/ptx/instructions/operations.hpp"

namespace opconform::ptx {
namespace {

// Holds any product of two T.
template <class T>
using Product = std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;

enum class Part { kLow, kHigh, kWide };

template <class T, Part kPart>
uint64_t product(T a, T b) {
  const Product<T> whole = Product<T>{a} * b;
  return static_cast<uint64_t>(kPart == Part::kHigh ? whole >> 8 * sizeof(T) : whole);
}

// a + b, a - b or a * b + c, with the carry flag going in, out or both.
template <class T, bool kUsesCarry, bool kSetsCarry>
void add_with_carry(const Instruction& instruction, Thread& thread, T left, T right,
                    bool subtracts) {
  const __int128 others = __int128{right} + (kUsesCarry && thread.carry);
  const __int128 sum = subtracts ? left - others : left + others;
  if (kSetsCarry) thread.carry = sum != static_cast<T>(sum);
  thread.write(instruction.operand[0], static_cast<T>(sum));
}

template <class T, bool kUsesCarry, bool kSetsCarry>
Operation carrying(Opcode& opcode) {
  using Unsigned = std::make_unsigned_t<T>;
  static constexpr auto kAdd = add_with_carry<Unsigned, kUsesCarry, kSetsCarry>;
  const auto sum = []<bool kSubtracts>(std::bool_constant<kSubtracts>) -> Operation {
    return {[](const Instruction& instruction, Thread& thread) {
              kAdd(instruction, thread, thread.read<T>(instruction.operand[1]),
                   thread.read<T>(instruction.operand[2]), kSubtracts);
            },
            3};
  };
  const auto multiply_add = []<Part kPart>(std::integral_constant<Part, kPart>) -> Operation {
    return {[](const Instruction& instruction, Thread& thread) {
              kAdd(instruction, thread,
                   product<T, kPart>(thread.read<T>(instruction.operand[1]),
                                     thread.read<T>(instruction.operand[2])),
                   thread.read<T>(instruction.operand[3]), false);
            },
            4};
  };
  const std::string_view name = opcode.name();
  if (is_one_of(name, {"add", "addc"})) return sum(std::false_type{});
  if (is_one_of(name, {"sub", "subc"})) return sum(std::true_type{});
  if (!is_one_of(name, {"mad", "madc"})) return {};
  if (opcode.take("lo")) return multiply_add(std::integral_constant<Part, Part::kLow>{});
  if (opcode.take("hi")) return multiply_add(std::integral_constant<Part, Part::kHigh>{});
  return {};
}

// Whoever reads a register cuts it to its type, so bits above that may be anything.
template <class T, Part kPart>
Operation multiplying(const Opcode& opcode) {
  if (opcode.name() == "mul") return computing([](T a, T b) { return product<T, kPart>(a, b); });
  return computing([](T a, T b, uint64_t c) { return product<T, kPart>(a, b) + c; });
}

// Dividing by zero does not trap on a GPU, and gives a value that is not specified.
template <class T>
uint64_t quotient(T a, T b) {
  if (b == 0) return UINT64_MAX;
  return std::is_signed_v<T> && b == T(-1) ? 0 - static_cast<uint64_t>(a) : a / b;
}

template <class T>
Operation integer_arithmetic(Opcode& opcode) {
  const std::string_view name = opcode.name();
  if (is_one_of(name, {"addc", "subc", "madc"}))
    return opcode.take("cc") ? carrying<T, true, true>(opcode) : carrying<T, true, false>(opcode);
  if (opcode.take("cc")) return carrying<T, false, true>(opcode);
  if (is_one_of(name, {"mul", "mad"})) {
    if (opcode.take("lo")) return multiplying<T, Part::kLow>(opcode);
    if (opcode.take("hi")) return multiplying<T, Part::kHigh>(opcode);
    if (opcode.take("wide")) return multiplying<T, Part::kWide>(opcode);
  }
  if (name == "add") return computing([](uint64_t a, uint64_t b) { return a + b; });
  if (name == "sub") return computing([](uint64_t a, uint64_t b) { return a - b; });
  if (name == "neg") return computing([](uint64_t a) { return 0 - a; });
  if (name == "div") return computing([](T a, T b) { return quotient(a, b); });
  if (name == "rem") return computing([](T a, T b) { return a - quotient(a, b) * b; });
  if (name == "abs") return computing([](T a) { return a > 0 ? a : 0 - static_cast<uint64_t>(a); });
  if (name == "min") return computing([](T a, T b) { return std::min(a, b); });
  if (name == "max") return computing([](T a, T b) { return std::max(a, b); });
  return {};
}

}  // namespace

Operation decode_integer_arithmetic(Opcode& opcode) {
  return with_integer(opcode, opcode.take_type(), [&]<class T>(T) -> Operation {
    if constexpr (sizeof(T) == 1) {
      return {};
    } else {
      return integer_arithmetic<T>(opcode);
    }
  });
}

}  // namespace opconform::ptx
