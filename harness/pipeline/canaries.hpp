#pragma once

#include "harness/device/execution.hpp"
#include "harness/judge/judge.hpp"

namespace opconform {

/// For each device, a case that it has passed: the test of a restarted worker.
class Canaries {
 public:
  /// Keeps the first job that is a fair test.
  void offer(const Device& device, const Job& job, const Judgement& judgement);

  /// For running `jobs`. Any worker will do while the device has passed nothing. Borrows all three.
  [[nodiscard]] Canary of(const Device& device, const std::vector<Job>& jobs);

 private:
  struct Kept {
    PreparedCase prepared;
    const Claim* claim;
    Mode mode;
  };

  const Kept* find(const Device& device);

  std::mutex mutex_;
  std::map<const Device*, Kept> kept_;
};

}  // namespace opconform
