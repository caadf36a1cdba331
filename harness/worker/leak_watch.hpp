#pragma once

#include <chrono>
#include <cstdint>

namespace opconform::worker {

/// Tells when a plugin has leaked so much that its worker should be replaced, before some innocent
/// case runs out of memory. Only growth that keeps coming counts: libraries load in a jump or two.
class LeakWatch {
 public:
  /// Call after each request.
  bool has_leaked_too_much();

 private:
  std::chrono::steady_clock::time_point next_look_;
  /// In bytes: what was in use after the first request, and the most since.
  int64_t first_ = 0;
  int64_t most_ = 0;
  int rises_ = 0;
};

}  // namespace opconform::worker
