#pragma once

#include "harness/generate/suite.hpp"
#include "harness/pipeline/run_context.hpp"

/// Running cases on the `faulty` device, with a fault or a sound variant switched on.
namespace opconform {

/// The run's only device, loaded again with these options. Throws if it does not load.
std::unique_ptr<Device> load_faulty(const RunContext& context, std::vector<wire::Option> options);

/// Runs one subject's cases on each device that claims them, a chunk at a time as a run does, for
/// as long as `goes_on` returns true.
void run_cases(
    const std::vector<Device*>& devices, std::vector<Case> cases, uint64_t seed,
    const Observer& observe, const std::function<bool()>& goes_on = [] { return true; });

/// Whether any case fails. It stops after the first chunk with a failure.
bool fails_any(Device& device, std::vector<Case> cases, uint64_t seed);

/// What a case shows of a fault, from least to most.
enum class Evidence {
  /// The results are the same without the fault, or the case fails without it too.
  none,
  /// The fault changes a result, but within the suite's bounds.
  changes,
  fails
};

Evidence evidence_of(const RunContext& context, Device& faulty, const Case& test);

/// A valid call of one of the spec's forms, with extents up to `most`, and one of `length` unless
/// that is 0. It does not use the suite's generators.
std::optional<CallCase> random_call(const Subject& subject, const std::vector<Instance>& instances,
                                    int64_t most, int64_t length, RandomKey key);

}  // namespace opconform
