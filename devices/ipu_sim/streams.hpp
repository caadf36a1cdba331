// Moving tensors between the host and the tiles.
#pragma once

#include <algorithm>
#include <cstring>

#include "devices/kernels/array.hpp"

namespace opconform::ipu {

inline oc_dtype dtype_on_tiles(oc_dtype on_host) {
  return on_host == OC_INT64 ? oc_dtype{OC_INT32} : on_host;
}

// Copies between dense arrays.
inline void stream(const kernels::Array& target, const kernels::Array& source) {
  if (source.size() == 0) return;
  if (target.dtype == source.dtype) {
    std::memcpy(target.data(), source.data(), source.bytes());
  } else if (source.dtype == OC_INT64) {
    std::copy_n(static_cast<const int64_t*>(source.data()), source.size(),
                static_cast<int32_t*>(target.data()));
  } else {
    std::copy_n(static_cast<const int32_t*>(source.data()), source.size(),
                static_cast<int64_t*>(target.data()));
  }
}

}  // namespace opconform::ipu
