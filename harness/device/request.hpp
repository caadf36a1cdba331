#pragma once

#include "harness/data/prepared.hpp"
#include "harness/device/claims.hpp"

namespace opconform {

oc_dtype abi_dtype(DType dtype);

/// Whether a device with these OC_LAYOUT_* bits is given the layout as it is.
bool accepts(uint32_t layouts, const Layout& layout);

/// Appends a request frame for each call of the case. `layouts` are the OC_LAYOUT_* bits that the
/// device accepts; any other layout becomes dense.
void append_requests(const PreparedCase& prepared, const Claim& claim, Mode mode, uint32_t layouts,
                     wire::Bytes& frames);

/// An estimate of the most bytes that append_requests adds. It is never less than the size of the
/// case's results.
size_t request_bytes(const PreparedCase& prepared);

/// The layout in which a device gets a tensor.
Layout as_sent(const Layout& layout, DType dtype, uint32_t accepted);

}  // namespace opconform
