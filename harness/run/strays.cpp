#include "harness/run/strays.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <iterator>
#include <mutex>
#include <set>
#include <utility>

namespace opconform {
namespace {

/// Orphans are given to the main thread.
std::set<pid_t> children() {
  std::ifstream list("/proc/self/task/" + std::to_string(getpid()) + "/children");
  return {std::istream_iterator<pid_t>(list), {}};
}

/// Those of a shell that became this program through exec.
std::set<pid_t> inherited;

}  // namespace

Strays::Strays() {
  inherited = children();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

Strays::~Strays() {
  // Killing one hands over its own children.
  for (bool any = true; std::exchange(any, false);) {
    for (const pid_t child : children())
      any |=
          !inherited.contains(child) && kill(child, SIGKILL) == 0 && waitpid(child, nullptr, 0) > 0;
  }
}

bool run_shell_command(const std::string& command) {
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  int adopts = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &adopts);
  prctl(PR_SET_CHILD_SUBREAPER, 0);
  const int status = std::system(command.c_str());
  prctl(PR_SET_CHILD_SUBREAPER, adopts);
  return status == 0;
}

}  // namespace opconform
