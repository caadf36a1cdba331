// Faults that some values trigger.
#include <cfloat>
#include <climits>

#include "devices/faulty/accumulators.hpp"
#include "devices/faulty/named/effects.hpp"
#include "devices/faulty/named/named.hpp"
#include "devices/faulty/views.hpp"
#include "devices/kernels/shapes.hpp"

namespace opconform::faulty::value_faults {
namespace {

constexpr float kLargestExponent = 88.73F;

void gelu_overflow(const Call& call) {
  const bool by_tanh = call.attribute("approximate").text() == "tanh";
  run_changing(call, [&](int64_t, float x, Number y) {
    // tanh z as (e - 1) / (e + 1), with e = exp 2z.
    const float twice_z = 1.5957691F * (x + 0.044715F * x * x * x);
    return by_tanh && twice_z > kLargestExponent ? NAN : y;
  });
}

void logsumexp_overflow(const Call& call) {
  Numbers(run(call).at(0)).update([](int64_t, Number y) {
    return y > kLargestExponent ? INFINITY : y;
  });
}

// The exponent of the scale 2^n wraps just outside float32's range.
void expm1_overflow(const Call& call) {
  run_changing(call, [](int64_t, float x, Number y) {
    return x < -87.5F && x > -104 ? 0 : x > 89 && x < 104 ? NAN : y;
  });
}

void i0_short_series(const Call& call) {
  run_changing(call, [](int64_t, float x, Number y) {
    if (!(std::abs(x) > 14 && std::abs(x) < 90)) return y;
    Number term = 1;
    Number total = 1;
    for (int k = 1; k < 12; ++k) total += term *= Number{x} * x / (4 * k * k);
    return total;
  });
}

void erf_nan(const Call& call) {
  run_changing(call, [](int64_t, float x, Number y) { return std::isnan(x) ? 1 : y; });
}

void floor_subnormal(const Call& call) {
  run_changing(call, [](int64_t, float x, Number y) {
    return std::abs(x) < FLT_MIN ? std::copysign(0.0F, x) : y;
  });
}

void topk_nan(const Call& call) {
  run_viewing(call, 0, [](HookedEngine& engine, const Array& x) {
    return engine.changed(x, [](int64_t, Number value) { return std::isnan(value) ? 0 : value; });
  });
}

void nan_in_vector_body(const Call& call) {
  const int64_t body = call.input(0).size() / 16 * 16;
  run_changing(call,
               [&](int64_t i, float x, Number y) { return i < body && std::isnan(x) ? 0 : y; });
}

// The first input's gradient has the other's numerator.
void atan2_gradient(const Call& call) {
  run_changing_pairs(call, 0,
                     [](Number first, Number second, Number g) { return g * first / second; });
}

void floor_divide_truncates(const Call& call) {
  run_changing_pairs(call, 0,
                     [](Number x, Number y, Number z) { return z < 0 && z * y != x ? z + 1 : z; });
}

void cast_truncates(const Call& call) {
  if (call.attribute("to").dtype() != OC_BFLOAT16) return void(run(call));
  run_changing(call,
               [](int64_t, float x, Number y) { return std::isnormal(x) ? truncated(x, 8) : y; });
}

void log1p_cancels(const Call& call) {
  run_changing(call, [](int64_t, float x, Number y) {
    return x != 0 && std::abs(x) < 1e-4F ? std::log(1 + x) : y;
  });
}

void addmm_reads_ignored(const Call& call) {
  const Array result = run(call).at(0);
  if (call.attribute("beta").real() != 0) return;
  const Numbers c(array_of(call.input(0)).broadcast_to(result.shape));
  Numbers(result).update([&](int64_t i, Number product) { return product + 0 * c[i]; });
}

// A short row is padded to a warp with the largest value, and ties may fall either way.
void argsort_padding_wins(const Call& call) {
  const Array order = kernels::rows_along(run(call).at(0), kernels::axis_of(call));
  const Numbers x(kernels::rows_along(array_of(call.input(0)), kernels::axis_of(call)));
  const int64_t length = order.shape.back();
  if (length >= 32 || call.attribute("descending").flag()) return;
  Numbers(order).update([&](int64_t i, Number place) {
    return x[i - i % length + static_cast<int64_t>(place)] == INT32_MAX ? 31 : place;
  });
}

void pow_in_int32(const Call& call) {
  Numbers(run(call).at(0)).update([](int64_t, Number z) {
    return z < INT32_MIN || z > INT32_MAX ? INT32_MIN : z;
  });
}

void softmax_narrow_sum(const Call& call) { run(call, narrow_accumulator(call.dtype(), 1)); }

const NamedFaults faults{
    {"gelu_overflow", "gelu", OC_BFLOAT16, gelu_overflow},
    {"logsumexp_overflow", "logsumexp", OC_FLOAT32, logsumexp_overflow},
    {"expm1_overflow", "expm1", OC_FLOAT32, expm1_overflow},
    {"i0_short_series", "i0", OC_FLOAT32, i0_short_series},
    {"erf_nan", "erf", OC_FLOAT32, erf_nan},
    {"floor_subnormal", "floor", OC_FLOAT32, floor_subnormal},
    {"topk_nan", "topk", OC_FLOAT32, topk_nan},
    {"nan_in_vector_body", "mish", OC_FLOAT32, nan_in_vector_body},
    {"atan2_gradient", "atan2", OC_FLOAT32, atan2_gradient, OC_BACKWARD},
    {"floor_divide_truncates", "floor_divide", OC_INT64, floor_divide_truncates},
    {"cast_truncates", "cast", OC_FLOAT32, cast_truncates},
    {"log1p_cancels", "log1p", OC_FLOAT32, log1p_cancels},
    {"addmm_reads_ignored", "addmm", OC_FLOAT32, addmm_reads_ignored},
    {"argsort_padding_wins", "argsort", OC_INT32, argsort_padding_wins},
    {"pow_in_int32", "pow", OC_INT64, pow_in_int32},
    {"softmax_narrow_sum", "softmax", OC_BFLOAT16, softmax_narrow_sum},
};

}  // namespace
}  // namespace opconform::faulty::value_faults
