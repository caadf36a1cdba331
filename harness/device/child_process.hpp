#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "harness/files/descriptor.hpp"

namespace opconform {

/// A process in a group of its own, with non-blocking pipes for its three streams. The whole group
/// is killed with this object.
class ChildProcess {
 public:
  /// The child inherits `shared`, if that is open, as the descriptor after its three streams.
  /// Throws std::system_error.
  explicit ChildProcess(const std::vector<std::string>& command, int shared = -1);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  /// How the process ended, as in "was killed by SIGSEGV". Empty if it still runs after `patience`.
  [[nodiscard]] std::optional<std::string> ending(std::chrono::milliseconds patience = {}) const;

  Descriptor input;
  Descriptor output;
  Descriptor errors;

 private:
  pid_t pid_ = 0;
};

}  // namespace opconform
