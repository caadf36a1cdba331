#pragma once

#include <condition_variable>
#include <mutex>

#include "harness/modes/run/stopwatch.hpp"
#include "harness/modes/run/work.hpp"

namespace opconform {

/// About how long results may wait before they are shown and can be saved.
inline constexpr double kSecondsPerSlice = 0.5;

/// The queue for each device's workers, and how fast its cells have been. Waiting here, and not in
/// the device, keeps the wait out of a call's time, and lets a run stop with jobs still waiting.
/// Safe to share between threads.
class Pace {
 public:
  /// The right to use one of a device's workers, until the end of the scope.
  class Turn {
   public:
    Turn(Pace& pace, const Device& device);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    Pace& pace_;
    const Device& device_;
  };

  void note(const ClaimedCell& cell, size_t cases, double seconds);
  /// A cell that has run nothing is taken to be like the last of its device and mode.
  [[nodiscard]] double seconds_per_case(const ClaimedCell& cell) const;

 private:
  struct Tickets {
    uint64_t given = 0;
    uint64_t returned = 0;
  };

  mutable std::mutex mutex_;
  std::condition_variable freed_;
  std::map<const Device*, Tickets> tickets_;
  std::map<const ClaimedCell*, double> of_cell_;
  std::map<std::pair<const Device*, Mode>, double> of_device_;
};

}  // namespace opconform
