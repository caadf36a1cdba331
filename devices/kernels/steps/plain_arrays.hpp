// For kernels that loop along a sequence: operands as plain C arrays of the compute type T.
#pragma once

#include <cstddef>

#include "devices/kernels/require.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels {

// What a call may do with an input, besides giving it in the dtype of its data.
enum InputFreedom : uint32_t { kMayBeAbsent = 1, kMayBeFloat32 = 2 };

// The shape of an input, which must have this rank.
Shape shape_of_rank(const Job& job, size_t index, size_t rank);

// An input that must have this shape, as a dense array of the compute type. Zeros if it is absent.
Array plain_input(const Job& job, size_t index, const Shape& shape, uint32_t freedoms = 0);

// Sums `terms` to the input's gradient, if that is wanted.
void sum_to_gradient(const Job& job, size_t index, const Array& terms);

// The dtype of a final state: that of the initial one, or without it that of the data.
oc_dtype final_state_dtype(const Job& job, size_t state);

template <class T>
T* plain(const Array& array) {
  return static_cast<T*>(array.data());
}

template <class T>
const T* plain_cotangent(const Job& job, size_t index) {
  return plain<T>(widened(job.engine, job.cotangent(index)));
}

}  // namespace opconform::kernels
