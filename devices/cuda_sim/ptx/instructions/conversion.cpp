// cvt, between any two integer and floating-point types.
#include "devices/cuda_sim/ptx/instructions/floats.hpp"

namespace opconform::ptx {
namespace {

// It saturates. NaN gives 0 where neither type has 64 bits, and otherwise only the top bit.
template <class To, class From>
To to_integer(From value) {
  using Limits = std::numeric_limits<To>;
  if (std::isnan(value))
    return sizeof(From) < 8 && sizeof(To) < 8 ? 0 : static_cast<To>(1ULL << (8 * sizeof(To) - 1));
  const From whole = std::nearbyint(value);
  if (whole <= static_cast<From>(Limits::min())) return Limits::min();
  return whole >= static_cast<From>(Limits::max()) ? Limits::max() : static_cast<To>(whole);
}

template <class To, class From>
Operation converting(Opcode& opcode) {
  if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
    return computing([](From a) { return static_cast<To>(a); });
  } else if constexpr (std::is_integral_v<To>) {
    return computing_floats(opcode, [](From a) { return to_integer<To>(a); });
  } else {
    if constexpr (std::is_same_v<To, From>) {
      if (Opcode(opcode).take_one_of({"rni", "rzi", "rmi", "rpi"}))
        return computing_floats(opcode, [](From a) { return std::nearbyint(a); });
    }
    return computing_floats(opcode, [](From a) { return static_cast<To>(a); });
  }
}

}  // namespace

Operation decode_conversion(Opcode& opcode) {
  if (opcode.name() != "cvt") return {};
  const Type from = opcode.take_type();
  return with_number(opcode, opcode.take_type(), [&]<class To>(To) {
    return with_number(opcode, from,
                       [&]<class From>(From) { return converting<To, From>(opcode); });
  });
}

}  // namespace opconform::ptx
