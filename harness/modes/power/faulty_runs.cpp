#include "harness/modes/power/faulty_runs.hpp"

#include <algorithm>

#include "harness/judge/decoded.hpp"

namespace opconform {
namespace {

std::vector<double> numbers_returned(const CaseRun& run) {
  std::vector<double> numbers;
  const DecodedCase decoded(run.prepared, run.execution);
  for (const DecodedCall& call : decoded.calls()) {
    for (size_t result = 0; result < call.actual.size(); ++result) {
      const int64_t count = call.has_result(result) ? number_count(call.actual[result]) : 0;
      for (int64_t i = 0; i < count; ++i) numbers.push_back(call.actual[result].number(i));
    }
  }
  return numbers;
}

/// Another sign of zero, or another NaN, is no change.
bool is_same_number(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

}  // namespace

std::unique_ptr<Device> load_faulty(const RunContext& context, std::vector<wire::Option> options) {
  DeviceChoice choice = context.devices().front()->choice();
  choice.options = std::move(options);
  auto device = std::make_unique<Device>(
      choice, context.catalogue(), worker_settings(context.installation(), context.conditions()));
  if (!device->is_available())
    throw std::runtime_error(device->name() + " is unavailable: " + device->description().message);
  return device;
}

void run_cases(const std::vector<Device*>& devices, std::vector<Case> cases, uint64_t seed,
               const Observer& observe, const std::function<bool()>& goes_on) {
  if (cases.empty()) return;
  std::vector<DeviceTarget> targets;
  targets.reserve(devices.size());
  const Mode mode = cases.front().graph ? Mode::graph : Mode::eager;
  for (Device* device : devices) targets.emplace_back(*device, cases.front().subject, mode);
  for (Chunk& chunk : cut_into_chunks(std::move(cases))) {
    if (goes_on()) run_chunk(std::move(chunk), seed, pointers_to(targets), observe);
  }
}

bool fails_any(Device& device, std::vector<Case> cases, uint64_t seed) {
  bool failed = false;
  run_cases(
      {&device}, std::move(cases), seed,
      [&](const CaseRun& run) { failed |= is_failure(run.judgement().verdict); },
      [&] { return !failed; });
  return failed;
}

Evidence evidence_of(const RunContext& context, Device& faulty, const Case& test) {
  Evidence evidence = Evidence::none;
  bool failed = false;
  std::vector<double> with_fault;
  // Witnesses do not change with the suite's seed.
  run_cases({&faulty, context.devices().front().get()}, {test}, 0, [&](const CaseRun& run) {
    if (run.target_index == 0) {
      failed = is_failure(run.judgement().verdict);
      if (!failed) with_fault = numbers_returned(run);
      return;
    }
    const bool shows =
        failed || !std::ranges::equal(with_fault, numbers_returned(run), is_same_number);
    if (shows && !is_failure(run.judgement().verdict))
      evidence = failed ? Evidence::fails : Evidence::changes;
  });
  return evidence;
}

std::optional<CallCase> random_call(const Subject& subject, const std::vector<Instance>& instances,
                                    int64_t most, int64_t length, RandomKey key) {
  Instance instance = key.pick(instances);
  const std::vector<Instance::Slot> slots = instance.slots();
  if (instance.run_rank() > 4 || (slots.empty() && length > 0)) return std::nullopt;
  for (size_t i = 0; i < slots.size(); ++i)
    instance = *instance.with(slots[i], key.with(i).between(1, most));
  if (length > 0) instance = *instance.with(key.with("long").pick(slots), length);
  if (const size_t rank = instance.broadcast_rank();
      rank > 0 && key.with("broadcast").below(3) == 0)
    instance = instance.broadcasting(key.with("operand").below(instance.form().operands.size()),
                                     key.with("ones").below(1U << rank), 0);
  const std::vector<CallCase> calls = instance.calls(6, std::to_string(key.bits()));
  if (calls.empty()) return std::nullopt;
  const CallCase& call = key.with("call").pick(calls);
  return cost_of(*subject.spec, call) <= 12 * length + 30'000 ? std::optional(call) : std::nullopt;
}

}  // namespace opconform
