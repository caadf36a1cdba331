// Reading and writing many consecutive positions at once. The values are those of Elements' own
// functions, but the dtype is looked at once per block, and the strides once per run.
#pragma once

#include <cstdint>

#include "devices/kernels/elements.hpp"

namespace opconform::kernels {

// T is a compute type or Bits.
template <class T>
void load_block(const Elements<T>& source, int64_t first, int64_t count, T* block);
template <class T>
void store_block(const Elements<T>& target, int64_t first, int64_t count, const T* block);

// Points into the source if its values need no conversion. Otherwise loads them into `buffer`.
template <class T>
const T* view_block(const Elements<T>& source, int64_t first, int64_t count, T* buffer) {
  if (source.is_plain()) return static_cast<const T*>(source.data()) + first;
  load_block(source, first, count, buffer);
  return buffer;
}

}  // namespace opconform::kernels
