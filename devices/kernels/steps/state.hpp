// Inputs that an op updates in place.
#pragma once

#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels {

// The result that is this input, holding the input's values. A device that computes in memory of
// its own has the two apart, and gets a copy.
inline Array updated_input(const Job& job, size_t result, size_t input) {
  const Array before = job.input(input);
  const Tensor tensor = job.call.input(input);
  Array state = job.result(result, tensor.dtype(), before.shape);
  if (state.memory != before.memory) copy(job.engine, state, before);
  return state;
}

}  // namespace opconform::kernels
