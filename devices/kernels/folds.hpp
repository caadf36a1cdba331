// The ways to reduce a row. Each is associative and commutative, up to rounding, so that an engine
// may combine states in any order.
#pragma once

#include <cstdint>

#include "devices/kernels/arithmetic.hpp"
#include "devices/kernels/dtypes.hpp"
#include "devices/kernels/host_device.hpp"

namespace opconform::kernels {

enum class Fold { kSum, kMax, kArgMax };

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
struct MaxFold {
  using Term = T;
  using State = T;
  using Result = T;
  OC_HOST_DEVICE static State identity() { return bottom<T>(); }
  OC_HOST_DEVICE static State lift(T term, int64_t /*position*/) { return term; }
  OC_HOST_DEVICE State operator()(State a, State b) const { return exceeds(b, a) ? b : a; }
  OC_HOST_DEVICE static Result finish(State state) { return state; }
};

// The position of the first maximum.
template <class T>
struct ArgMaxFold {
  using Term = T;
  struct State {
    T value;
    int64_t position;
  };
  using Result = int64_t;
  OC_HOST_DEVICE static State identity() { return {bottom<T>(), INT64_MAX}; }
  OC_HOST_DEVICE static State lift(T term, int64_t position) { return {term, position}; }
  OC_HOST_DEVICE State operator()(State a, State b) const {
    if (exceeds(a.value, b.value)) return a;
    return exceeds(b.value, a.value) || b.position < a.position ? b : a;
  }
  OC_HOST_DEVICE static Result finish(State state) { return state.position; }
};

// Calls `action` with the fold for terms of this dtype.
template <class Action>
void with_fold(Fold fold, oc_dtype dtype, Action action) {
  with_compute_type(dtype, [&](auto zero) {
    using T = decltype(zero);
    if (fold == Fold::kSum) return action(SumFold<T>{});
    if (fold == Fold::kMax) return action(MaxFold<T>{});
    return action(ArgMaxFold<T>{});
  });
}

}  // namespace opconform::kernels
