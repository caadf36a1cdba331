#include "harness/device/child_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>

#include "harness/device/orphans.hpp"

namespace opconform {
namespace {

constexpr int kPipeBytes = 1 << 20;

/// Returns the child's end, and leaves the other in `ours`.
Descriptor make_pipe(Descriptor& ours, bool child_reads) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  ours = Descriptor(ends[child_reads ? 1 : 0]);
  fcntl(ours.get(), F_SETFL, O_NONBLOCK);
  fcntl(ours.get(), F_SETPIPE_SZ, kPipeBytes);
  return Descriptor(ends[child_reads ? 0 : 1]);
}

}  // namespace

ChildProcess::ChildProcess(const std::vector<std::string>& command, int shared) {
  const std::array theirs{make_pipe(input, true), make_pipe(output, false),
                          make_pipe(errors, false)};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; stream < 3; ++stream)
    posix_spawn_file_actions_adddup2(&actions, theirs[stream].get(), stream);
  if (shared >= 0) posix_spawn_file_actions_adddup2(&actions, shared, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
  sigset_t defaults;
  sigemptyset(&defaults);
  sigaddset(&defaults, SIGPIPE);
  sigaddset(&defaults, SIGXFSZ);
  posix_spawnattr_setsigdefault(&attributes, &defaults);

  std::vector<char*> arguments(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) arguments[i] = const_cast<char*>(command[i].c_str());
  const int error =
      posix_spawnp(&pid_, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "cannot start " + command[0]);
}

ChildProcess::~ChildProcess() {
  kill(-pid_, SIGKILL);
  kill(pid_, SIGKILL);
  if (reap(pid_)) reap(-pid_);
}

std::optional<std::string> ChildProcess::ending(std::chrono::milliseconds patience) const {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (;;) {
    // The process stays a zombie, so that its group's id cannot be reused before the kill.
    siginfo_t info{};
    if (waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid != 0) {
      if (info.si_code == CLD_EXITED) return fmt::format("exited with status {}", info.si_status);
      const char* name = sigabbrev_np(info.si_status);
      return name == nullptr ? fmt::format("was killed by signal {}", info.si_status)
                             : fmt::format("was killed by SIG{}", name);
    }
    if (std::chrono::steady_clock::now() >= deadline) return std::nullopt;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace opconform
