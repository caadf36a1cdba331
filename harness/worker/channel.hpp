#pragma once

#include <sys/types.h>

#include "harness/worker/frame_buffer.hpp"
#include "harness/worker/shared_frames.hpp"

namespace opconform::worker {

/// The worker's end of the byte stream. It takes over standard input and output, and points those
/// at nothing and at standard error, so that what a plugin prints cannot corrupt the stream.
class Channel {
 public:
  Channel();

  /// Maps the memory that the harness offers, if this process has it.
  bool share_memory(const wire::Bytes& token);
  /// Wakes the harness for the replies that wait in shared memory.
  void flush();

  /// The next message, or nothing when the harness has finished. The bytes that a message borrows
  /// are valid until the next call.
  template <class Message>
  std::optional<Message> receive() {
    const auto frame = read_frame();
    return frame ? std::optional(wire::parse<Message>(*frame)) : std::nullopt;
  }

  /// Sends a message without marking the end of what the plugin printed, as `answer` does.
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
  void write_to_stream(wire::BorrowedBytes bytes) const;
  void exit_if_forked() const;

  pid_t process_;
  int in_;
  int out_;
  int errors_;
  FrameBuffer incoming_;
  wire::Bytes frame_;
  std::optional<wire::SharedFrames> requests_;
  std::optional<wire::SharedFrames> replies_;
  /// The requests in shared memory that are still to be answered.
  wire::BorrowedBytes waiting_;
  /// Empty while replies go by the stream.
  std::optional<size_t> shared_reply_bytes_;
};

}  // namespace opconform::worker
