// Logic on bits and predicates, shifts and bit fields.
#include <bit>

#include "devices/cuda_sim/ptx/instructions/operations.hpp"

namespace opconform::ptx {
namespace {

template <class T>
Operation logic(std::string_view name) {
  if (name == "and") return computing([](T a, T b) -> T { return a & b; });
  if (name == "or") return computing([](T a, T b) -> T { return a | b; });
  if (name == "xor") return computing([](T a, T b) -> T { return a ^ b; });
  return computing([](T a) -> T { return a ^ static_cast<T>(-1); });
}

uint64_t low_bits(uint32_t count) { return count >= 64 ? UINT64_MAX : (uint64_t{1} << count) - 1; }

// Unlike in C++, a shift may be as long as it likes.
uint64_t shifted_left(uint64_t a, uint32_t places) { return places < 64 ? a << places : 0; }

template <class T>
T shifted_right(T a, uint32_t places) {
  return static_cast<T>(__int128{a} >> std::min(places, 64U));
}

// A signed field is extended by its top bit.
template <class T>
T extract_field(T a, uint8_t position, uint8_t length) {
  const auto field = static_cast<uint64_t>(shifted_right(a, position));
  const bool is_negative =
      std::is_signed_v<T> && length > 0 && (shifted_right(a, position + length - 1) & 1) != 0;
  return static_cast<T>(is_negative ? field | ~low_bits(length) : field & low_bits(length));
}

uint64_t insert_field(uint64_t field, uint64_t into, uint8_t position, uint8_t length) {
  const uint64_t mask = shifted_left(low_bits(length), position);
  return (into & ~mask) | (shifted_left(field, position) & mask);
}

template <class T>
Operation on_bits(std::string_view name) {
  using Unsigned = std::make_unsigned_t<T>;
  if (name == "shl") return computing([](uint64_t a, uint32_t n) { return shifted_left(a, n); });
  if (name == "shr") return computing([](T a, uint32_t n) { return shifted_right(a, n); });
  if (name == "clz") return computing([](Unsigned a) { return std::countl_zero(a); });
  if (name == "popc") return computing([](Unsigned a) { return std::popcount(a); });
  if (name == "bfe")
    return computing([](T a, uint8_t at, uint8_t length) { return extract_field(a, at, length); });
  return computing([](uint64_t field, uint64_t into, uint8_t at, uint8_t length) {
    return insert_field(field, into, at, length);
  });
}

// Shifts the pair high:low, and keeps the half towards which it moved.
template <bool kLeft>
Operation funnel_shift(bool wraps) {
  static constexpr auto kShifted = [](uint32_t low, uint32_t high, uint32_t n) {
    const uint64_t pair = uint64_t{high} << 32 | low;
    return static_cast<uint32_t>(kLeft ? pair << n >> 32 : pair >> n);
  };
  if (wraps)
    return computing([](uint32_t a, uint32_t b, uint32_t n) { return kShifted(a, b, n % 32); });
  return computing(
      [](uint32_t a, uint32_t b, uint32_t n) { return kShifted(a, b, std::min(n, 32U)); });
}

Operation decode_funnel_shift(Opcode& opcode) {
  const bool is_left = opcode.take("l");
  const bool wraps = opcode.take("wrap");
  if (!(is_left || opcode.take("r")) || !(wraps || opcode.take("clamp")) || !opcode.take("b32"))
    opcode.refuse();
  return is_left ? funnel_shift<true>(wraps) : funnel_shift<false>(wraps);
}

}  // namespace

Operation decode_bitwise(Opcode& opcode) {
  const std::string_view name = opcode.name();
  if (is_one_of(name, {"and", "or", "xor", "not"}))
    return opcode.take_type().kind == Type::kPredicate ? logic<bool>(name) : logic<uint64_t>(name);
  if (name == "shf") return decode_funnel_shift(opcode);
  if (!is_one_of(name, {"shl", "shr", "clz", "popc", "bfe", "bfi"})) return {};
  return with_integer(opcode, opcode.take_type(), [&]<class T>(T) -> Operation {
    if constexpr (sizeof(T) == 1) {
      opcode.refuse();
    } else {
      return on_bits<T>(name);
    }
  });
}

}  // namespace opconform::ptx
