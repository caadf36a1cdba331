#include "harness/modes/run/budget_clock.hpp"

#include <algorithm>

namespace opconform {
namespace {

/// A start-up that takes all of a short budget still leaves this much, or the budget if less.
constexpr double kLeastSecondsLeft = 1;
constexpr double kSecondsToReportACell = 100e-6;
constexpr double kLargestShareOfReports = 0.2;
constexpr double kLargestShareOfDiagnosis = 0.2;

}  // namespace

BudgetClock::BudgetClock(double budget, double spent, size_t cells, double diagnosis_seconds)
    : spent_(spent),
      end_(std::max(budget - spent, std::min(budget, kLeastSecondsLeft))),
      diagnosis_seconds_(diagnosis_seconds),
      kept_for_diagnosis_(std::min(diagnosis_seconds, kLargestShareOfDiagnosis * end_)) {
  end_ -=
      std::min(kSecondsToReportACell * static_cast<double>(cells), kLargestShareOfReports * end_);
}

double BudgetClock::seconds_for_cases() const {
  return end_ - stopwatch_.seconds() - (expects_diagnosis_ ? kept_for_diagnosis_ : 0);
}

double BudgetClock::seconds_for_diagnosis() const {
  // Exactly 0 would say that the user wants none.
  constexpr double kNoTime = 1e-9;
  return std::min(diagnosis_seconds_, std::max(end_ - stopwatch_.seconds(), kNoTime));
}

double BudgetClock::share_spent() const {
  return (spent_ + stopwatch_.seconds()) / (spent_ + end_);
}

}  // namespace opconform
