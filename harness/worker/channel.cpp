#include "harness/worker/channel.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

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

template <class Transfer, class Byte>
bool transfer_all(Transfer transfer, int descriptor, Byte* data, size_t size) {
  while (size > 0) {
    const ssize_t done = transfer(descriptor, data, size);
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) return false;
    data += done;
    size -= done;
  }
  return true;
}

/// A worker that hangs in a plugin must not outlive a harness that was killed.
void exit_when_unread(int descriptor) {
  std::thread([descriptor] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    pollfd reader{descriptor, 0, 0};
    while (poll(&reader, 1, -1) < 0) {
    }
    _exit(EXIT_FAILURE);
  }).detach();
}

}  // namespace

Channel::Channel()
    : in_(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, kFirstPrivateDescriptor)),
      out_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, kFirstPrivateDescriptor)) {
  const int nothing = open("/dev/null", O_RDONLY);
  dup2(nothing, STDIN_FILENO);
  close(nothing);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  // Unbuffered, so that the last words before a crash get out.
  setvbuf(stdout, nullptr, _IONBF, 0);
  exit_when_unread(out_);
}

bool Channel::read_frame() {
  wire::FrameLength length = 0;
  if (!transfer_all(read, in_, reinterpret_cast<uint8_t*>(&length), sizeof length)) return false;
  if (length > wire::kLongestFrame) throw wire::Malformed();
  frame_.resize(length);
  return transfer_all(read, in_, frame_.data(), frame_.size());
}

void Channel::write_frame() {
  if (!transfer_all(write, out_, frame_.data(), frame_.size())) _exit(EXIT_FAILURE);
}

void Channel::end_output() {
  std::fflush(stdout);
  std::fflush(stderr);
  transfer_all(write, STDERR_FILENO, wire::kOutputSeparator.data(), wire::kOutputSeparator.size());
}

}  // namespace opconform::worker
