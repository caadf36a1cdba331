#include "reference/families/matrix_unit.hpp"

#include <span>

#include "reference/numbers/vectorised.hpp"

namespace opconform {
namespace {

/// The most that one step cuts off, as a share of 2 to its largest exponent. Volta cuts 4 products
/// and the accumulator to 23 bits. Ampere cuts 9 terms to 24 bits, and Hopper 17 to 25.
constexpr double kLossOfOneStep = 5 * 0x1p-23;

/// Zero for the dtypes that matrix units do not take as they are.
double smallest_normal_factor() {
  const DType dtype = current_arithmetic.precision.storage;
  return is_float(dtype) && format_of(dtype).bits == 16 ? format_of(dtype).smallest_normal : 0;
}

bool may_be_subnormal(Ball x, double smallest_normal) {
  return abs(x).low() < smallest_normal && !x.is_exactly(0);
}

// A whole ULP, because hardware may truncate. An intermediate may be cut at another scale, where
// its ULP is a larger share of it.
void keep_only_bits(std::vector<Ball>& operand, int precision) {
  FloatFormat narrow = format_of(DType::float32);
  narrow.epsilon = std::ldexp(1.0, 1 - precision);
  vectorised([factors = std::span(operand), narrow] {
    for (Ball& x : factors) {
      const double ulp = narrow.ulp(x.reach());
      const double if_exact = x.value == narrow.round(x.value) ? 0 : ulp;
      const double loss = x.is_exact() ? if_exact : std::max(ulp, narrow.epsilon * x.reach());
      x = {x.value, x.radius + (x.reach() < kInfinity ? loss : 0)};
    }
  });
}

void quantise_to_int16(std::vector<Ball>& operand) {
  double largest = 0;
  for (const Ball& x : operand) largest = std::max(largest, x.is_finite() ? x.reach() : kInfinity);
  for (Ball& x : operand) {
    if (largest == kInfinity || !x.is_exactly(0)) x.radius += largest / 32767;
  }
}

}  // namespace

std::vector<Ball> allowing_for_subnormals(std::vector<Ball> factors,
                                          const std::vector<Ball>& stored) {
  const double normal = smallest_normal_factor();
  for (size_t i = 0; i < factors.size() && normal > 0; ++i) {
    if (may_be_subnormal(stored[i], normal)) factors[i].radius += kLossOfOneStep * normal;
  }
  return factors;
}

std::vector<Ball> as_factor(std::vector<Ball> operand) {
  const Relaxations& relaxations = current_arithmetic.precision.relaxations;
  if (relaxations.has(Relaxation::matmul_tf32)) keep_only_bits(operand, 11);
  if (relaxations.has(Relaxation::matmul_bf16)) keep_only_bits(operand, 8);
  if (relaxations.has(Relaxation::matmul_int16)) quantise_to_int16(operand);
  return operand;
}

}  // namespace opconform
