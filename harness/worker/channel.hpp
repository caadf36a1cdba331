#pragma once

#include <sys/types.h>

#include "harness/worker/frame_buffer.hpp"

namespace opconform::worker {

/// The worker's end of the byte stream. It takes over standard input and output, and points those
/// at nothing and at standard error, so that what a plugin prints cannot corrupt the stream.
class Channel {
 public:
  Channel();

  /// Empty when the harness has finished. What it borrows is valid until the next.
  template <class Message>
  std::optional<Message> receive() {
    const auto frame = read_frame();
    return frame ? std::optional(wire::parse<Message>(*frame)) : std::nullopt;
  }

  /// A message that does not end what the plugin prints.
  template <class Message>
  void announce(const Message& message) {
    exit_if_forked();
    send(message);
  }

  template <class Message>
  void answer(const Message& message) {
    exit_if_forked();
    end_output();
    send(message);
  }

 private:
  template <class Message>
  void send(const Message& message) {
    frame_.clear();
    wire::append_frame(message, frame_);
    write_frame();
  }

  /// Flushes what the plugin printed, marks its end, and reopens standard streams that it closed.
  void end_output() const;
  std::optional<std::span<const uint8_t>> read_frame();
  void write_frame();
  void exit_if_forked() const;

  pid_t process_;
  int in_;
  int out_;
  int errors_;
  FrameBuffer incoming_;
  wire::Bytes frame_;
};

}  // namespace opconform::worker
