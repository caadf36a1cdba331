#pragma once

#include <atomic>
#include <cstddef>

#include "harness/modes/run/stopwatch.hpp"

namespace opconform {

/// Divides a run's budget between start-up, cases, diagnosis and the writing of reports. Safe to
/// share between threads.
class BudgetClock {
 public:
  /// `spent` seconds went on start-up, and on the earlier part of a resumed run.
  BudgetClock(double budget, double spent, size_t cells, double diagnosis_seconds);

  /// From now on, time is kept back for diagnosis.
  void expect_diagnosis() { expects_diagnosis_ = true; }

  /// Negative once it is over.
  [[nodiscard]] double seconds_for_cases() const;
  [[nodiscard]] double seconds_for_diagnosis() const;
  [[nodiscard]] double share_spent() const;

 private:
  Stopwatch stopwatch_;
  double spent_;
  /// On the stopwatch.
  double end_;
  double diagnosis_seconds_;
  double kept_for_diagnosis_;
  std::atomic<bool> expects_diagnosis_ = false;
};

}  // namespace opconform
