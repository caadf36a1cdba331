#pragma once

#include <map>
#include <set>
#include <vector>

#include "reports/verdict.hpp"

namespace opconform {

/// One distinct call of a model.
struct WorkloadCall {
  /// The framework's name for it, such as aten::mm.
  std::string source;
  /// These three are empty if the call has no op.
  std::string op;
  std::string dtype;
  std::string direction;
  /// The case with its exact shapes and ordinary values, under which cells keep its results. Empty
  /// if it cannot be judged, for this `reason`.
  std::string case_id;
  std::string reason;
  int64_t count = 0;
  /// The multiply-adds of one occurrence, or else the elements that it computes.
  double arithmetic = 0;
  std::set<std::string> modules;
  /// The framework's op is judged as several calls, of which this is one.
  bool is_part = false;
};

struct WorkloadReport {
  std::string name;
  std::string digest;
  std::vector<WorkloadCall> calls;
  /// For each device that ran the workload, the indices of the calls that it does not claim.
  std::map<std::string, std::set<int64_t>> unclaimed;
};

/// What the cases of one call of a model gave in one cell.
struct CallResults {
  /// A case at a neighbouring size counts only if something was wrong in it.
  Counts counts;
  /// The cases that showed right values at the exact shapes, special values aside.
  int64_t verified = 0;
};

}  // namespace opconform
