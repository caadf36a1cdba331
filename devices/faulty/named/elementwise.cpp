// Faults in the formulas of elementwise ops.
#include "devices/faulty/named/effects.hpp"
#include "devices/faulty/named/named.hpp"

namespace opconform::faulty::elementwise_faults {
namespace {

bool is_exact_gelu(const Call& call) { return call.attribute("approximate").text() == "none"; }

void gelu_tail_cut(const Call& call) {
  const bool is_exact = is_exact_gelu(call);
  run_changing(call, [&](int64_t, float x, Number y) { return is_exact && x < -2.5F ? 0 : y; });
}

// The polynomial's constant term is not quite zero.
void gelu_constant_term(const Call& call) {
  const bool is_exact = is_exact_gelu(call);
  run_changing(call, [&](int64_t, float x, Number y) {
    return is_exact && x != 0 && std::abs(x) < 1e-4F ? y + 2.98e-5L : y;
  });
}

// The slope is taken for 1 from a point that suits only bfloat16.
void gelu_slope_saturates(const Call& call) {
  if (!is_exact_gelu(call)) return void(run(call));
  HookedEngine copies({});
  const Numbers cotangent(copies.copy_of(array_of(call.cotangent())));
  run_changing(call, [&](int64_t i, float x, Number g) { return x >= 3.1719F ? cotangent[i] : g; });
}

// The store from float32 drops the low bits.
void square_truncates(const Call& call) {
  run_changing(call, [](int64_t, float x, Number y) {
    return std::isnormal(x * x) ? truncated(x * x, 8) : y;
  });
}

void fmod_sign_of_divisor(const Call& call) {
  run_changing_pairs(call, 0, [](Number, Number y, Number z) { return z * y < 0 ? z + y : z; });
}

// A single divisor is applied as its reciprocal, and a large quotient is then off by more than 1.
void fmod_by_reciprocal(const Call& call) {
  if (call.input(1).size() != 1) return void(run(call));
  run_changing_pairs(call, 0, [](Number x, Number y, Number z) -> Number {
    const auto divisor = static_cast<float>(y);
    const float whole = std::trunc(static_cast<float>(x) * (1 / divisor)) * divisor;
    return std::abs(x) >= 1e7 && std::isfinite(whole) ? x - whole : z;
  });
}

const NamedFaults faults{
    {"gelu_tail_cut", "gelu", OC_BFLOAT16, gelu_tail_cut},
    {"gelu_constant_term", "gelu", OC_BFLOAT16, gelu_constant_term},
    {"gelu_slope_saturates", "gelu", OC_FLOAT32, gelu_slope_saturates, OC_BACKWARD},
    {"square_truncates", "square", OC_BFLOAT16, square_truncates},
    {"fmod_sign_of_divisor", "fmod", OC_INT64, fmod_sign_of_divisor},
    {"fmod_by_reciprocal", "fmod", OC_FLOAT32, fmod_by_reciprocal},
};

}  // namespace
}  // namespace opconform::faulty::elementwise_faults
