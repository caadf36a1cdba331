// Arithmetic that IEEE 754 defines, which the host's does exactly as a GPU's.
#include "devices/cuda_sim/ptx/instructions/floats.hpp"

namespace opconform::ptx {
namespace {

// A NaN loses to a number, and -0 is less than 0.
template <class T>
T lesser(T a, T b) {
  return a == b ? (std::signbit(a) ? a : b) : std::fmin(a, b);
}

template <class T>
Operation float_arithmetic(Opcode& opcode) {
  const std::string_view name = opcode.name();
  const auto is = [&](auto function) { return computing_floats(opcode, function); };
  if (name == "add") return is([](T a, T b) { return a + b; });
  if (name == "sub") return is([](T a, T b) { return a - b; });
  if (name == "mul") return is([](T a, T b) { return a * b; });
  if (name == "div") return is([](T a, T b) { return a / b; });
  if (name == "fma") return is([](T a, T b, T c) { return std::fma(a, b, c); });
  if (name == "rcp") return is([](T a) { return 1 / a; });
  if (name == "sqrt") return is([](T a) { return std::sqrt(a); });
  if (name == "abs") return is([](T a) { return std::abs(a); });
  if (name == "neg") return is([](T a) { return -a; });
  if (name == "min") return is([](T a, T b) { return lesser(a, b); });
  if (name == "max") return is([](T a, T b) { return -lesser(-a, -b); });
  if (name == "copysign") return computing([](T sign, T b) { return std::copysign(b, sign); });
  return {};
}

}  // namespace

Operation decode_float_arithmetic(Opcode& opcode) {
  return with_float(opcode, opcode.take_type(),
                    [&]<class T>(T) { return float_arithmetic<T>(opcode); });
}

}  // namespace opconform::ptx
