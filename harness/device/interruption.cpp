#include "harness/device/interruption.hpp"

#include <atomic>
#include <csignal>

namespace opconform {
namespace {

std::atomic<bool> interrupted;

}  // namespace

void catch_interruptions() {
  struct sigaction action {};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  // Batch systems and `timeout` send theirs to a process and to its group, so it comes twice.
  action.sa_flags = SA_RESTART;
  sigaction(SIGTERM, &action, nullptr);
  // Under nohup, a closed terminal must go on being ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

bool is_interrupted() { return interrupted; }

void throw_if_interrupted() {
  if (interrupted) throw Interrupted{};
}

}  // namespace opconform
