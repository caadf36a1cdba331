// Setting predicates, and choosing by them.
#include "devices/cuda_sim/ptx/instructions/floats.hpp"

namespace opconform::ptx {
namespace {

template <class T>
Operation comparing(Opcode& opcode) {
  const auto is = [&](auto function) {
    if constexpr (std::is_floating_point_v<T>) {
      return computing_floats(opcode, function);
    } else {
      return computing(function);
    }
  };
  if (opcode.take("eq")) return is([](T a, T b) { return a == b; });
  if (opcode.take("ne")) return is([](T a, T b) { return a < b || a > b; });
  if (opcode.take("lt")) return is([](T a, T b) { return a < b; });
  if (opcode.take("le")) return is([](T a, T b) { return a <= b; });
  if (opcode.take("gt")) return is([](T a, T b) { return a > b; });
  if (opcode.take("ge")) return is([](T a, T b) { return a >= b; });
  if constexpr (std::is_floating_point_v<T>) {
    // Those with a u also hold if either side is NaN.
    if (opcode.take("equ")) return is([](T a, T b) { return !(a < b || a > b); });
    if (opcode.take("neu")) return is([](T a, T b) { return a != b; });
    if (opcode.take("ltu")) return is([](T a, T b) { return !(a >= b); });
    if (opcode.take("leu")) return is([](T a, T b) { return !(a > b); });
    if (opcode.take("gtu")) return is([](T a, T b) { return !(a <= b); });
    if (opcode.take("geu")) return is([](T a, T b) { return !(a < b); });
    if (opcode.take("num")) return is([](T a, T b) { return !std::isunordered(a, b); });
    if (opcode.take("nan")) return is([](T a, T b) { return std::isunordered(a, b); });
  }
  opcode.refuse();
}

}  // namespace

Operation decode_comparison(Opcode& opcode) {
  if (opcode.name() == "selp") {
    opcode.take_type();
    return computing([](uint64_t a, uint64_t b, bool first) { return first ? a : b; });
  }
  if (opcode.name() != "setp") return {};
  return with_number(opcode, opcode.take_type(), [&]<class T>(T) { return comparing<T>(opcode); });
}

}  // namespace opconform::ptx
