// Kernels that see a wrong view of one operand.
#pragma once

#include <cstdint>

#include "devices/faulty/engine.hpp"

namespace opconform::faulty {

inline constexpr int64_t kFirstCotangent = -1;
inline constexpr int64_t kResults = -2;

// Runs the op with an operand replaced by view(engine, operand). `which` is an input's index, or
// one of the two constants above.
template <class View>
void run_viewing(const Call& call, int64_t which, View view) {
  const auto is_viewed = [which](const Operand& operand) {
    if (which == kResults) return operand.role == Role::kResult;
    return which == kFirstCotangent ? operand.is(Role::kCotangent, 0)
                                    : operand.is(Role::kInput, which);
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
