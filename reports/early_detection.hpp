#pragma once

#include <array>

#include "reports/power.hpp"

/// Detection against the number of calls, in the order in which --budget makes them.
namespace opconform {

inline constexpr std::array<double, 5> kSharesOfCalls{0.01, 0.02, 0.05, 0.10, 0.25};

struct EarlyDetection {
  /// As in "generic" or "generic, overrun".
  std::string faults;
  /// By the standard tier.
  int64_t caught = 0;
  /// How many of those are caught within each of kSharesOfCalls.
  std::array<int64_t, kSharesOfCalls.size()> within{};
};

/// The named faults, the generic ones, and each kind of those. Groups with no catch are left out.
std::vector<EarlyDetection> early_detection(const PowerReport& report);

std::string early_detection_text(const PowerReport& report);

}  // namespace opconform
