#include "harness/worker/packing.hpp"

namespace opconform::worker {

wire::Bytes pack(oc_tensor tensor, wire::BorrowedBytes elements) {
  wire::Bytes packed(oc_dense_bytes(&tensor), 0);
  tensor.data = packed.data();
  tensor.byte_offset = 0;
  for (int64_t i = 0, count = oc_element_count(&tensor); i < count; ++i)
    oc_write_bits(&tensor, i, elements[elements.size() == 1 ? 0 : i]);
  return packed;
}

wire::Bytes unpack(oc_tensor tensor, wire::Bytes packed) {
  wire::Bytes elements(oc_element_count(&tensor));
  tensor.data = packed.data();
  tensor.byte_offset = 0;
  for (int64_t i = 0; i < std::ssize(elements); ++i)
    elements[i] = static_cast<uint8_t>(oc_read_bits(&tensor, i));
  return elements;
}

}  // namespace opconform::worker
