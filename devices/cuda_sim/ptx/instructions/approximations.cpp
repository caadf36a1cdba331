// The .approx instructions. NVIDIA states only their greatest errors, so each gives either the
// nearest float, or, if perturbed, some float within that error.
#include "devices/cuda_sim/ptx/instructions/floats.hpp"

namespace opconform::ptx {
namespace {

struct Approximation {
  double exact;
  double greatest_error;
};

double float_ulp(double value) { return std::ldexp(1, std::max(std::ilogb(value), -126) - 23); }

Approximation within_ulps(double exact, double ulps) { return {exact, ulps * float_ulp(exact)}; }

// From -1 to 1, and the same for the same value, since a GPU repeats itself.
double noise_for(double value) {
  const uint64_t bits = std::bit_cast<uint64_t>(value);
  return static_cast<int64_t>((bits ^ bits >> 29) * 0x9e3779b97f4a7c15) * 0x1p-63;
}

// Results that a float holds exactly, such as 2^0, stay exact: libdevice relies on that.
float approximate(Approximation result, bool perturbs) {
  const auto nearest = static_cast<float>(result.exact);
  if (!perturbs || !std::isnormal(nearest) || nearest == result.exact) return nearest;
  const auto moved =
      static_cast<float>(result.exact + noise_for(result.exact) * result.greatest_error);
  return std::isnormal(moved) && std::abs(moved - result.exact) <= result.greatest_error ? moved
                                                                                         : nearest;
}

template <class Function>
Operation approximating(Opcode& opcode, Function /*function*/) {
  constexpr bool kIsBinary = std::is_invocable_v<Function, double, double>;
  const auto execute = [](const Instruction& instruction, Thread& thread) {
    const auto source = [&](size_t operand) {
      return source_of<float>(instruction, thread, operand);
    };
    Approximation result{};
    if constexpr (kIsBinary) {
      result = Function{}(source(1), source(2));
    } else {
      result = Function{}(source(1));
    }
    write_float(instruction, thread,
                approximate(result, thread.surroundings.perturbs_approximations));
  };
  return {
      .execute = execute, .operands = kIsBinary ? 3 : 2, .flushes_subnormals = opcode.take("ftz")};
}

Operation float_approximation(Opcode& opcode) {
  const std::string_view name = opcode.name();
  const auto is = [&](auto function) { return approximating(opcode, function); };
  if (name == "rcp") return is([](double a) { return within_ulps(1 / a, 1); });
  if (name == "ex2") return is([](double a) { return within_ulps(std::exp2(a), 2); });
  if (name == "div") {
    // It multiplies by a reciprocal, which is zero if it would be subnormal.
    return is([](double a, double b) {
      return within_ulps(std::abs(b) > 0x1p126 ? a * std::copysign(0.0, b) : a / b, 2);
    });
  }
  if (name == "rsqrt") {
    return is([](double a) {
      const double exact = 1 / std::sqrt(a);
      return Approximation{exact, exact * std::exp2(-22.9)};
    });
  }
  if (name == "lg2") {
    return is([](double a) {
      const double exact = std::log2(a);
      return Approximation{exact, std::max(std::abs(exact), 1.0) * 0x1p-22};
    });
  }
  return {};
}

// A first guess for Newton's method, from the upper half of a double to the upper half of another.
template <bool kOfRoot>
void guess_reciprocal(const Instruction& instruction, Thread& thread) {
  constexpr uint64_t kLastBit = uint64_t{1} << 32;
  const auto upper_half = [](double x) { return std::bit_cast<uint64_t>(x) / kLastBit * kLastBit; };
  const double source = thread.read<double>(instruction.operand[1]);
  const double a = flushed(std::bit_cast<double>(upper_half(source)));
  const double exact = flushed(1 / (kOfRoot ? std::sqrt(a) : a));
  uint64_t guess = std::isnan(source) || std::isnan(exact) ? 0x7fffffff00000000 : upper_half(exact);
  if (thread.surroundings.perturbs_approximations && std::isnormal(exact) &&
      guess != std::bit_cast<uint64_t>(exact) && noise_for(exact) > 0)
    guess += kLastBit;
  thread.write(instruction.operand[0], guess);
}

}  // namespace

Operation decode_approximation(Opcode& opcode) {
  if (!opcode.take("approx")) return {};
  Operation operation;
  if (opcode.take("f32")) {
    operation = float_approximation(opcode);
  } else if (opcode.take("f64") && opcode.take("ftz")) {
    if (opcode.name() == "rcp") operation = {guess_reciprocal<false>, 2};
    if (opcode.name() == "rsqrt") operation = {guess_reciprocal<true>, 2};
  }
  if (operation.execute == nullptr) opcode.refuse();
  return operation;
}

}  // namespace opconform::ptx
