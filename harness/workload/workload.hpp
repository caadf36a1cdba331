#pragma once

#include "harness/case/case.hpp"
#include "harness/spec/catalogue.hpp"
#include "reports/workload.hpp"

namespace opconform {

inline constexpr std::string_view kWorkloadFormat = "opconform-workload";
inline constexpr size_t kLargestWorkloadMebibytes = 64;

/// One distinct call of a workload's file.
struct TracedCall {
  WorkloadCall report;
  /// With ordinary values. Empty if the catalogue cannot judge the call.
  std::optional<Case> exact;
  /// The same with the model's own tensors.
  std::optional<CallCase> recorded;
  /// The call that the same line of the model made before, at another size.
  std::optional<size_t> follows;
};

struct Workload {
  std::string name;
  std::string digest;
  std::vector<TracedCall> calls;
};

/// Also opens its recorded tensors. A call that the catalogue does not allow is kept, with the
/// reason. Throws InputError for anything else that is wrong.
Workload read_workload(const std::filesystem::path& file, const Catalogue& catalogue);

/// The case with a fresh id, after all the checks that a user's id gets. Throws InputError or
/// InvalidCall.
Case checked_case(const Case& test);

}  // namespace opconform
