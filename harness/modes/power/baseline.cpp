#include "harness/modes/power/baseline.hpp"

namespace opconform {
namespace {

constexpr size_t kShapes = 5;
constexpr int64_t kLongestExtent = 32;

double tolerance(DType dtype) {
  if (!is_float(dtype)) return 0;
  dtype = component_type(dtype);
  return dtype == DType::float64 ? 1e-7 : dtype == DType::float32 ? 1e-4 : 1e-2;
}

/// A conventional comparison. It sees errors, shapes and values, but does not check guards or
/// inputs.
bool is_all_close(const CaseRun& run) {
  const Execution& execution = run.execution;
  if (execution.calls.empty() || execution.calls[0].status != CallStatus::ok) return false;
  const PreparedCall& prepared = run.prepared.calls[0];
  const DecodedCall decoded(run.prepared.test.subject, prepared, execution.calls[0]);
  for (size_t i = 0; i < decoded.actual.size(); ++i) {
    const Result& want = prepared.answer.results[i];
    if (!prepared.poison[i]) continue;
    if (decoded.actual[i].shape != want.shape) return false;
    for (int64_t position = 0, count = number_count(want); position < count; ++position) {
      const double got = decoded.actual[i].number(position);
      const double right = is_float(want.dtype) ? as_stored(want.number(position), want.dtype)
                                                : want.number(position);
      const bool is_close = std::abs(got - right) <= tolerance(want.dtype) * (1 + std::abs(right));
      if (got != right && !is_close && !(std::isnan(got) && std::isnan(right))) return false;
    }
  }
  return true;
}

}  // namespace

bool fails_baseline(const RunContext& context, Device& faulty, const Subject& subject) {
  const std::vector<Instance> instances = Instance::all_of(subject);
  const RandomKey key =
      RandomKey(context.conditions().seed).with("baseline").with(subject.spec->name);
  std::vector<Case> cases;
  for (uint64_t attempt = 0; cases.size() < kShapes && attempt < 400; ++attempt) {
    if (auto call = random_call(subject, instances, attempt < 200 ? kLongestExtent : 6, 0,
                                key.with(attempt)))
      cases.push_back({.subject = subject, .calls = {std::move(*call)}});
  }
  // The author of such a test would drop a case that the sound kernel fails, such as one with ties.
  std::set<const PreparedCase*> usable;
  bool failed = false;
  run_cases({context.devices().front().get(), &faulty}, std::move(cases), context.conditions().seed,
            [&](const CaseRun& run) {
              const bool is_close = is_all_close(run);
              const bool is_faulty = run.target_index == 1;
              if (!is_faulty && is_close) usable.insert(&run.prepared);
              if (is_faulty) failed |= usable.erase(&run.prepared) != 0 && !is_close;
            });
  return failed;
}

}  // namespace opconform
