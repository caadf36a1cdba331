#pragma once

#include "harness/worker/wire.hpp"

namespace opconform::worker {

/// The worker's end of the byte stream. It takes over standard input and output, and points those
/// at nothing and at standard error, so that what a plugin prints cannot corrupt the stream.
class Channel {
 public:
  Channel();

  /// Empty when the harness has finished.
  template <class Message>
  std::optional<Message> receive() {
    if (!read_frame()) return std::nullopt;
    return wire::parse<Message>(frame_);
  }

  template <class Message>
  void send(const Message& message) {
    frame_.clear();
    wire::append_frame(message, frame_);
    write_frame();
  }

  /// Flushes what the plugin printed, and marks its end.
  static void end_output();

 private:
  bool read_frame();
  void write_frame();

  int in_;
  int out_;
  wire::Bytes frame_;
};

}  // namespace opconform::worker
