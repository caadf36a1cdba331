// The ways to reduce a row. Each is associative and commutative, up to rounding, so that an engine
// may combine states in any order.
#pragma once

#include <cstdint>

#include "devices/kernels/arithmetic.hpp"
#include "devices/kernels/dtypes.hpp"
#include "devices/kernels/host_device.hpp"

namespace opconform::kernels {

enum class Fold { kSum, kProduct, kMax, kMin, kArgMax, kArgMin };

template <class T>
struct SumFold {
  using Term = T;
  using State = T;
  using Result = T;
  OC_HOST_DEVICE static State identity() { return 0; }
  OC_HOST_DEVICE static State lift(T term, int64_t /*position*/) { return term; }
  OC_HOST_DEVICE State operator()(State a, State b) const { return plus(a, b); }
  OC_HOST_DEVICE static Result finish(State state) { return state; }
};

template <class T>
struct ProductFold {
  using Term = T;
  using State = T;
  using Result = T;
  OC_HOST_DEVICE static State identity() { return 1; }
  OC_HOST_DEVICE static State lift(T term, int64_t /*position*/) { return term; }
  OC_HOST_DEVICE State operator()(State a, State b) const { return times(a, b); }
  OC_HOST_DEVICE static Result finish(State state) { return state; }
};

// The maximum if kLargest, and otherwise the minimum.
template <class T, bool kLargest>
struct ExtremeFold {
  using Term = T;
  using State = T;
  using Result = T;
  OC_HOST_DEVICE static bool displaces(T x, T y) {
    return kLargest ? exceeds(x, y) : undercuts(x, y);
  }
  // -1 - x turns the lowest integer into the highest, and -infinity into infinity.
  OC_HOST_DEVICE static State identity() {
    return kLargest ? lowest_value<T>() : -1 - lowest_value<T>();
  }
  OC_HOST_DEVICE static State lift(T term, int64_t /*position*/) { return term; }
  OC_HOST_DEVICE State operator()(State a, State b) const { return displaces(b, a) ? b : a; }
  OC_HOST_DEVICE static Result finish(State state) { return state; }
};

// The position of the first maximum or minimum.
template <class T, bool kLargest>
struct ArgExtremeFold {
  using Extreme = ExtremeFold<T, kLargest>;
  using Term = T;
  struct State {
    T value;
    int64_t position;
  };
  using Result = int64_t;
  OC_HOST_DEVICE static State identity() { return {Extreme::identity(), INT64_MAX}; }
  OC_HOST_DEVICE static State lift(T term, int64_t position) { return {term, position}; }
  OC_HOST_DEVICE State operator()(State a, State b) const {
    if (Extreme::displaces(a.value, b.value)) return a;
    return Extreme::displaces(b.value, a.value) || b.position < a.position ? b : a;
  }
  OC_HOST_DEVICE static Result finish(State state) { return state.position; }
};

// Calls `action` with the fold for terms of this dtype, which must be kSum or kProduct.
template <class Action>
void with_arithmetic_fold(Fold fold, oc_dtype dtype, Action action) {
  with_compute_type(dtype, [&](auto zero) {
    using T = decltype(zero);
    if (fold == Fold::kSum) return action(SumFold<T>{});
    return action(ProductFold<T>{});
  });
}

// Likewise, for any fold.
template <class Action>
void with_fold(Fold fold, oc_dtype dtype, Action action) {
  if (fold == Fold::kSum || fold == Fold::kProduct)
    return with_arithmetic_fold(fold, dtype, action);
  with_compute_type(dtype, [&](auto zero) {
    using T = decltype(zero);
    if (fold == Fold::kMax) return action(ExtremeFold<T, true>{});
    if (fold == Fold::kMin) return action(ExtremeFold<T, false>{});
    if (fold == Fold::kArgMax) return action(ArgExtremeFold<T, true>{});
    return action(ArgExtremeFold<T, false>{});
  });
}

}  // namespace opconform::kernels
