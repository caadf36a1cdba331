#include "harness/worker/channel.hpp"

#include <fcntl.h>
#include <poll.h>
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

std::optional<std::span<const uint8_t>> Channel::read_frame() {
  for (;;) {
    if (const auto frame = incoming_.next()) return frame;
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
  if (write_all(out_, frame_.data(), frame_.size())) return;
  if (errno == EBADF) exit_disconnected();
  _exit(EXIT_FAILURE);
}

void Channel::end_output() const {
  std::array<pollfd, 3> streams{{{STDIN_FILENO}, {STDOUT_FILENO}, {STDERR_FILENO}}};
  poll(streams.data(), streams.size(), 0);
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
