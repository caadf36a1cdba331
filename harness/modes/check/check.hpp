#pragma once

#include "harness/judge/judge.hpp"
#include "harness/modes/check/call_from_files.hpp"

namespace opconform {

/// The verdict on results that were computed elsewhere.
struct CheckedCall {
  /// Its verdict, relaxations, accuracy and listed discrepancies are those of the whole call.
  Judgement judgement;
  /// See judge/sensitivity.hpp.
  double smallest_error_caught = kInfinity;
};

/// One result from each file. `stated` says what files of raw bytes hold. Throws InputError.
std::vector<StoredTensor> read_results(const StoredCall& call,
                                       const std::vector<std::string>& files,
                                       const std::vector<DType>& stated);

/// Lists at most `listed` discrepancies. Throws InputError.
CheckedCall check_results(const StoredCall& call, const std::vector<StoredTensor>& results,
                          Relaxations relaxations, size_t listed);

}  // namespace opconform
