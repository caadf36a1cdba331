#pragma once

#include <sys/types.h>

#include <string>

namespace opconform {

/// While it lives, this process adopts whatever its workers start and leave behind, even in a
/// session of its own. They are killed with it.
class OrphanReaper {
 public:
  OrphanReaper();
  OrphanReaper(const OrphanReaper&) = delete;
  OrphanReaper& operator=(const OrphanReaper&) = delete;
  ~OrphanReaper();
};

/// Runs a user's shell command. What that leaves running, such as a restarted simulator, stays.
/// False if it fails or takes longer than `seconds`. Throws Interrupted.
bool run_shell_command(const std::string& command, double seconds);

/// Collects a killed child, or with a negative id those of a group. It gives up on one that is
/// stuck in a driver, where no signal reaches it, and then returns false.
bool reap(pid_t whom);

}  // namespace opconform
