#pragma once

#include "harness/judge/judge.hpp"

namespace opconform {

/// For each device, a case that it has passed: the test of a restarted worker.
class Canaries {
 public:
  /// Keeps the first job that is a fair test.
  void offer(const Device& device, const Job& job, const Judgement& judgement);

  /// Empty while the device has passed nothing. Borrows this object.
  [[nodiscard]] Canary of(const Device& device) const;

 private:
  struct Kept {
    PreparedCase prepared;
    const Claim* claim;
    Mode mode;
  };

  mutable std::mutex mutex_;
  std::map<const Device*, Kept> kept_;
};

}  // namespace opconform
