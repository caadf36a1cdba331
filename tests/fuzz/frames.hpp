#pragma once

#include <algorithm>

#include "harness/device/received.hpp"
#include "harness/worker/frame_buffer.hpp"

namespace opconform::test {

/// The messages before the first malformed one. The stream arrives in pieces, as from a pipe.
template <class Message>
std::vector<Message> messages_in(std::string_view stream,
                                 Message (*receive)(std::span<const uint8_t>)) {
  constexpr size_t kPieceBytes = 37;
  std::vector<Message> messages;
  FrameBuffer buffer;
  try {
    for (size_t start = 0; start < stream.size(); start += kPieceBytes) {
      const std::string_view piece = stream.substr(start, kPieceBytes);
      std::ranges::copy(piece, buffer.room().begin());
      buffer.add(piece.size());
      while (const auto frame = buffer.next()) messages.push_back(receive(*frame));
    }
  } catch (const wire::Malformed&) {
  }
  return messages;
}

}  // namespace opconform::test
