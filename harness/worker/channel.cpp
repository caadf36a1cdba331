#include "harness/worker/channel.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "harness/worker/protocol.hpp"

namespace opconform::worker {
namespace {

/// Well above the descriptors that a careless plugin would close.
constexpr int kFirstPrivateDescriptor = 200;

bool write_all(int descriptor, const void* data, size_t size) {
  for (const auto* next = static_cast<const char*>(data); size > 0;) {
    const ssize_t done = write(descriptor, next, size);
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) return false;
    next += done;
    size -= done;
  }
  return true;
}

[[noreturn]] void exit_disconnected() {
  constexpr std::string_view kCause = "opconform: the plugin closed the worker's descriptors\n";
  write_all(STDERR_FILENO, kCause.data(), kCause.size());
  _exit(EXIT_FAILURE);
}

void point_input_at_nothing() {
  const int nothing = open("/dev/null", O_RDONLY);
  if (nothing == STDIN_FILENO) return;
  dup2(nothing, STDIN_FILENO);
  close(nothing);
}

/// A worker that hangs in a plugin must not outlive a harness that was killed, nor must its
/// children.
void exit_when_unread(int descriptor) {
  std::thread([descriptor] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    pollfd reader{descriptor, 0, 0};
    while (poll(&reader, 1, -1) < 0) {
    }
    if (reader.revents == POLLNVAL) exit_disconnected();
    if (getpgrp() == getpid()) kill(0, SIGKILL);
    _exit(EXIT_FAILURE);
  }).detach();
}

}  // namespace

Channel::Channel()
    : process_(getpid()),
      in_(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, kFirstPrivateDescriptor)),
      out_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, kFirstPrivateDescriptor)),
      errors_(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, kFirstPrivateDescriptor)) {
  point_input_at_nothing();
  dup2(STDERR_FILENO, STDOUT_FILENO);
  // Unbuffered, so that the last lines before a crash get out.
  setvbuf(stdout, nullptr, _IONBF, 0);
  exit_when_unread(out_);
}

bool Channel::share_memory(const wire::Bytes& token) {
  using wire::SharedFrames;
  struct stat file {};
  if (token.empty() || fstat(wire::kSharedDescriptor, &file) != 0 ||
      file.st_size != SharedFrames::kBytesOfFile)
    return false;
  requests_ =
      SharedFrames::map(wire::kSharedDescriptor, SharedFrames::Direction::requests, PROT_READ);
  if (!requests_ || !std::ranges::equal(requests_->after(0), token)) return false;
  replies_ = SharedFrames::map(wire::kSharedDescriptor, SharedFrames::Direction::replies,
                               PROT_READ | PROT_WRITE);
  close(wire::kSharedDescriptor);
  return replies_.has_value();
}

void Channel::flush() {
  if (std::exchange(shared_reply_bytes_, std::nullopt)) write_to_stream(wire::kEmptyFrame);
}

std::optional<std::span<const uint8_t>> Channel::read_frame() {
  for (;;) {
    if (!waiting_.empty()) return wire::take_frame(waiting_);
    flush();
    if (const auto frame = incoming_.next()) {
      if (!frame->empty() || !replies_) return frame;
      waiting_ = requests_->after(0);
      shared_reply_bytes_ = 0;
      continue;
    }
    const std::span<uint8_t> room = incoming_.room();
    const ssize_t count = read(in_, room.data(), room.size());
    if (count == 0 || (count < 0 && errno != EINTR)) return std::nullopt;
    incoming_.add(std::max<ssize_t>(count, 0));
  }
}

// A child that the plugin forked and let return must not answer as a second worker.
void Channel::exit_if_forked() const {
  if (getpid() != process_) _exit(EXIT_SUCCESS);
}

void Channel::write_frame() {
  if (shared_reply_bytes_ && replies_->append(frame_, *shared_reply_bytes_)) {
    *shared_reply_bytes_ += frame_.size();
    return;
  }
  // The rest of the batch follows it there, so that replies stay in order.
  shared_reply_bytes_.reset();
  write_to_stream(frame_);
}

void Channel::write_to_stream(wire::BorrowedBytes bytes) const {
  if (write_all(out_, bytes.data(), bytes.size())) return;
  if (errno == EBADF) exit_disconnected();
  _exit(EXIT_FAILURE);
}

void Channel::end_output() const {
  std::array<pollfd, 4> streams{{{out_}, {STDIN_FILENO}, {STDOUT_FILENO}, {STDERR_FILENO}}};
  poll(streams.data(), streams.size(), 0);
  // A reply in shared memory would not show this, and a later call would get the blame.
  if ((streams[0].revents & POLLNVAL) != 0) exit_disconnected();
  for (const pollfd& stream : streams) {
    if ((stream.revents & POLLNVAL) == 0) continue;
    if (stream.fd == STDIN_FILENO) {
      point_input_at_nothing();
    } else {
      dup2(errors_, stream.fd);
    }
  }
  std::fflush(stdout);
  std::fflush(stderr);
  write_all(errors_, wire::kOutputSeparator.data(), wire::kOutputSeparator.size());
}

}  // namespace opconform::worker
