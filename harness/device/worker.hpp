#pragma once

#include <functional>

#include "harness/device/child_process.hpp"
#include "harness/device/printed_output.hpp"
#include "harness/device/shared_memory.hpp"
#include "harness/judge/outcome.hpp"
#include "harness/worker/frame_buffer.hpp"
#include "harness/worker/protocol.hpp"

namespace opconform {

struct Timeouts {
  double call_seconds = 60;
  /// The limit for a compilation, and also for loading a plugin and creating its device.
  double compile_seconds = 600;
};

/// The harness's end of one worker process, which is killed with this object.
class Worker {
 public:
  /// What came back for one request: a reply or the worker's death, and what it printed.
  struct Response {
    wire::Reply reply;
    std::optional<Death> death;
    std::string output;
  };

  /// Starts the process and has it load the plugin. See `loaded` for how that went. A local
  /// worker is offered shared memory.
  Worker(const std::vector<std::string>& command, wire::Load load, Timeouts timeouts,
         bool is_local = false);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  [[nodiscard]] const wire::Loaded& loaded() const { return loaded_; }
  [[nodiscard]] bool is_usable() const { return usable_; }

  /// Sends `count` request frames. Returns fewer responses only if the worker became unusable.
  /// `staged_bytes` is at least the size of their results, and sets the limit on the size of a
  /// reply. The time limit of a call is multiplied by `patience`.
  std::vector<Response> run(const wire::Bytes& frames, size_t count, size_t staged_bytes,
                            double patience = 1);

  /// Has a usable worker destroy its device. If the worker dies, the message includes what it last
  /// printed.
  std::optional<Death> destroy_device();
  /// After destroy_device, waits for the worker's exit handlers, which may be writing a profile.
  std::optional<Death> await_exit();

 private:
  /// Takes a frame, and returns the seconds allowed for the next, or nothing if it was the last.
  using Receiver = std::function<std::optional<double>(std::span<const uint8_t>)>;

  std::optional<Death> exchange(std::span<const uint8_t> outgoing, double seconds,
                                size_t longest_frame, const Receiver& receive);
  /// Waits briefly, then writes and reads what the pipes allow. False if no reply bytes came.
  bool pump(std::span<const uint8_t>& outgoing);
  void read_printed_output();
  /// The next reply that has arrived. Those in shared memory are older than any on the stream.
  std::optional<wire::BorrowedBytes> next_frame(wire::BorrowedBytes& shared, size_t longest);
  Death with_last_output(Death death);

  std::optional<SharedMemory> shared_;
  /// Set during a batch that went by shared memory: how many bytes of its replies have been read.
  std::optional<size_t> shared_bytes_read_;
  ChildProcess process_;
  Timeouts timeouts_;
  wire::Loaded loaded_;
  FrameBuffer incoming_;
  PrintedOutput printed_;
  uint64_t answered_ = 0;
  bool usable_ = false;
  bool is_ending_ = false;
  bool has_printed_ = false;
};

}  // namespace opconform
