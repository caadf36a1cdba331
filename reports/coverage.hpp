#pragma once

#include <algorithm>
#include <cstdint>
#include <set>
#include <string>

namespace opconform {

/// Counts a cell's valid cases in one class of sizes.
struct SizeCounts {
  /// Those that ran, and those that the device's limits left out.
  int64_t offered = 0;
  /// Those that passed, or computed their values within a known failure's ceiling.
  int64_t verified = 0;
};

/// How much of a cell was tested, beyond what its verdicts show.
struct Coverage {
  /// The cases that the limits of the device's claims left out, and those made to replace them.
  int64_t outside_limits = 0;
  int64_t fitted = 0;
  /// Known cases that show nothing about the kernel's values, such as crashes.
  int64_t known_unverified = 0;
  /// Cases that have no empty input, and an input of several elements.
  SizeCounts nontrivial;
  /// Those among them that have an extent of 16 or more.
  SizeCounts ordinary;
  /// The limits, in words, of each claim that left a case out.
  std::set<std::string> limits;
  /// The limits exclude every case of an ordinary size.
  bool shuts_out_ordinary_sizes = false;

  [[nodiscard]] int64_t not_replaced() const {
    return std::max<int64_t>(outside_limits - fitted, 0);
  }
};

}  // namespace opconform
