#pragma once

#include <sys/types.h>

#include <string>

namespace opconform {

/// While this object lives, the process adopts every process that its workers leave behind, even
/// one in a session of its own. The destructor kills them.
class OrphanReaper {
 public:
  OrphanReaper();
  OrphanReaper(const OrphanReaper&) = delete;
  OrphanReaper& operator=(const OrphanReaper&) = delete;
  ~OrphanReaper();
};

/// Runs a user's shell command. Processes that it leaves running, such as a restarted simulator,
/// are not killed. False if it fails or takes longer than `seconds`. Throws Interrupted.
bool run_shell_command(const std::string& command, double seconds);

/// Waits for a killed child, or with a negative id for the children in that group. Returns false if
/// one is stuck in a driver, where no signal reaches it.
bool reap(pid_t whom);

}  // namespace opconform
