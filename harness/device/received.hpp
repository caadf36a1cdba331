#pragma once

#include "harness/worker/protocol.hpp"

namespace opconform {

/// Parse and check a worker's messages, so that the rest of the harness can trust them: indices,
/// ranks and enums are in range, and text is short and valid UTF-8. Both throw wire::Malformed.
wire::Loaded received_loaded(std::span<const uint8_t> frame);
wire::Reply received_reply(std::span<const uint8_t> frame);

}  // namespace opconform
