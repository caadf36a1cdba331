#pragma once

#include <string>

namespace opconform {

/// While it lives, this process adopts whatever its workers start and leave behind, even in a
/// session of its own. They are killed with it.
class Strays {
 public:
  Strays();
  Strays(const Strays&) = delete;
  Strays& operator=(const Strays&) = delete;
  ~Strays();
};

/// Runs a user's shell command. What that leaves running, such as a restarted simulator, stays.
bool run_shell_command(const std::string& command);

}  // namespace opconform
