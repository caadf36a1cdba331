#pragma once

#include <chrono>
#include <cstdint>

namespace opconform::worker {

/// Tells when a plugin has leaked so much that its worker should be replaced, before some innocent
/// case runs out of memory. Only growth that keeps coming counts: libraries load in a jump or two.
class LeakWatch {
 public:
  LeakWatch();

  /// Call after each case.
  bool has_leaked_too_much();

 private:
  /// The limit on the address space, in bytes. 0 if there is none.
  int64_t cap_ = 0;
  std::chrono::steady_clock::time_point next_look_;
  /// The bytes that were in use after the first case, and the most since.
  int64_t first_ = 0;
  int64_t most_ = 0;
  int rises_ = 0;
};

}  // namespace opconform::worker
