// Kernels that take one operand for something that it is not.
#pragma once

#include <cstdint>

#include "devices/faulty/engine.hpp"

namespace opconform::faulty {

// Runs the op on what `view` makes of an input, or with -1 of the first cotangent and with -2 of
// the results.
template <class View>
void run_viewing(const Call& call, int64_t which, View view) {
  const auto is_viewed = [which](const Operand& operand) {
    if (which == -2) return operand.role == Role::kResult;
    return which == -1 ? operand.is(Role::kCotangent, 0) : operand.is(Role::kInput, which);
  };
  run(call, {.view = [&](HookedEngine& engine, const Operand& operand, const Array& array) {
        return is_viewed(operand) ? view(engine, array) : array;
      }});
}

// A dense array, read from the aligned address at or below its start.
inline Array aligned_down(Array array, uintptr_t alignment) {
  const auto excess = static_cast<int64_t>(reinterpret_cast<uintptr_t>(array.data()) % alignment);
  if (array.is_dense()) array.offset -= excess / OC_DTYPE_BYTES(array.dtype);
  return array;
}

}  // namespace opconform::faulty
