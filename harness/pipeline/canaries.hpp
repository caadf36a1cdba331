#pragma once

#include "harness/device/execution.hpp"
#include "harness/judge/judge.hpp"

namespace opconform {

/// Keeps for each device a case that it has passed, to test a restarted worker with.
class Canaries {
 public:
  /// Keeps the job if it is the device's first plain, valid case to pass.
  void offer(const Device& device, const Job& job, const Judgement& judgement);

  /// The health check for running `jobs`. It accepts any worker while the device has passed
  /// nothing. It borrows its arguments and this object.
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
