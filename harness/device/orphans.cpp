#include "harness/device/orphans.hpp"

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <fstream>
#include <iterator>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "harness/device/interruption.hpp"

namespace opconform {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr auto kTimeToDie = 30s;

/// Orphans are given to the main thread.
std::set<pid_t> children() {
  std::ifstream list("/proc/self/task/" + std::to_string(getpid()) + "/children");
  return {std::istream_iterator<pid_t>(list), {}};
}

/// The children that the process had at its start, as when a shell became this program through
/// exec. They are not killed.
std::set<pid_t> inherited;

}  // namespace

OrphanReaper::OrphanReaper() {
  inherited = children();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

OrphanReaper::~OrphanReaper() {
  // Killing one hands over its own children.
  for (bool any = true; std::exchange(any, false);) {
    for (const pid_t child : children())
      any |= !inherited.contains(child) && kill(child, SIGKILL) == 0 && reap(child);
  }
}

bool run_shell_command(const std::string& command, double seconds) {
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  const std::array<const char*, 4> words{"sh", "-c", command.c_str(), nullptr};
  int adopts = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &adopts);
  prctl(PR_SET_CHILD_SUBREAPER, 0);
  pid_t shell = 0;
  int status = -1;
  bool is_running = posix_spawn(&shell, "/bin/sh", nullptr, nullptr,
                                const_cast<char* const*>(words.data()), environ) == 0;
  const auto deadline = Clock::now() + std::chrono::duration<double>(seconds);
  while (is_running && !is_interrupted() && Clock::now() < deadline) {
    std::this_thread::sleep_for(5ms);
    is_running = waitpid(shell, &status, WNOHANG) == 0;
  }
  // From here on, the shell's children are adopted like any other orphans.
  prctl(PR_SET_CHILD_SUBREAPER, adopts);
  if (is_running && kill(shell, SIGKILL) == 0) reap(shell);
  throw_if_interrupted();
  return status == 0;
}

bool reap(pid_t whom) {
  for (const auto deadline = Clock::now() + kTimeToDie; Clock::now() < deadline;) {
    const pid_t ended = waitpid(whom, nullptr, WNOHANG);
    if (ended < 0 || ended == whom) return true;
    if (ended == 0) std::this_thread::sleep_for(200us);
  }
  return false;
}

}  // namespace opconform
