// The protocol gives each element of under 8 bits a byte. A device has them end to end.
#pragma once

#include "harness/worker/protocol.hpp"

namespace opconform::worker {

inline bool is_packed(oc_dtype dtype) { return OC_DTYPE_BITS(dtype) < 8; }

/// The bytes of `tensor` in a device's memory. One element alone stands for them all.
wire::Bytes pack(oc_tensor tensor, wire::BorrowedBytes elements);
wire::Bytes unpack(oc_tensor tensor, wire::Bytes packed);

}  // namespace opconform::worker
