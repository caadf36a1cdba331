// Sums that keep too few bits.
#pragma once

#include "devices/faulty/engine.hpp"
#include "devices/kernels/arithmetic.hpp"

namespace opconform::faulty {

template <class T>
T term_at(std::span<const T> terms, std::span<const T> factors, size_t i) {
  return factors.empty() ? terms[i] : kernels::times(terms[i], factors[i]);
}

// Rounds or wraps the total to an accumulator that is too narrow for data of this dtype.
inline Number narrowed(Number total, oc_dtype dtype) {
  if (dtype == OC_FLOAT64) return static_cast<float>(total);
  if (dtype == OC_BFLOAT16) return kernels::BFloat16::round(static_cast<float>(total));
  if (kernels::kFloats.contains(dtype)) return kernels::Float16::round(static_cast<float>(total));
  const auto whole = static_cast<int64_t>(total);
  return dtype == OC_INT64 ? static_cast<int32_t>(whole) : static_cast<int16_t>(whole);
}

// Each `block` of terms is summed at full width, and the total is narrowed between blocks.
inline Hooks narrow_accumulator(oc_dtype dtype, int64_t block) {
  const auto keep = [=](int64_t position, Number total) {
    return (position + 1) % block == 0 ? narrowed(total, dtype) : total;
  };
  const auto sum = [=]<class T>(std::span<const T> terms, std::span<const T> factors) {
    T total = 0;
    for (size_t i = 0; i < terms.size(); ++i)
      total = static_cast<T>(keep(i, kernels::plus(total, term_at(terms, factors, i))));
    return total;
  };
  return {.summation = Summation(sum), .running_total = keep};
}

}  // namespace opconform::faulty
