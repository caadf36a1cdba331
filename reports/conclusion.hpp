#pragma once

#include "reports/model.hpp"

namespace opconform {

enum ExitCode : int { kConforms = 0, kFailed = 1, kBadInput = 2, kNoVerdict = 3 };

struct Conclusion {
  ExitCode code = kConforms;
  /// "conforms", "fails", "no verdict", or for a device "unavailable" or "not run".
  std::string word;
  std::vector<std::string> reasons;
};

/// "fails" if `failed`, else "no verdict" if there is any reason, else "conforms".
Conclusion concluded(bool failed, std::vector<std::string> reasons);
Conclusion conclude(const Report& report);
Conclusion conclude(const Report& report, const DeviceReport& device);

/// As in "1,480 cases in 12 cells, standard tier, seed 0".
std::string run_summary(const Report& report);

/// The device crashed or hung while it was being destroyed. Its `reason` says how.
bool failed_to_end(const DeviceReport& device);

}  // namespace opconform
