#include "harness/power/trials.hpp"

#include <algorithm>
#include <deque>

#include "harness/run/interruption.hpp"

namespace opconform {

std::unique_ptr<Device> load_faulty(const Bench& bench, std::vector<wire::Option> options) {
  DeviceChoice choice = bench.devices().front()->choice();
  choice.options = std::move(options);
  auto device = std::make_unique<Device>(choice, bench.catalogue(),
                                         worker_settings(bench.installation(), bench.conditions()));
  if (!device->is_available())
    throw std::runtime_error(device->name() + " is unavailable: " + device->description().message);
  return device;
}

void run_cases(const std::vector<Device*>& devices, std::vector<Case> cases, uint64_t seed,
               const Observer& observe, const std::function<bool()>& goes_on) {
  for (Chunk& chunk : cut_into_chunks(std::move(cases))) {
    throw_if_interrupted();
    if (!goes_on()) return;
    std::vector<PreparedCase> prepared;
    for (Case& test : chunk) prepared.push_back(prepare(std::move(test), seed));
    for (Device* device : devices) {
      const std::vector<Job> jobs =
          jobs_for(prepared, device->claims_covering(prepared.front().test.subject, Mode::eager),
                   Mode::eager);
      const std::vector<Execution> executions = execute(*device, jobs, nullptr);
      for (size_t i = 0; i < jobs.size(); ++i)
        observe(*device, jobs[i], executions[i], judge(jobs[i], executions[i], {}));
    }
  }
}

bool fails_any(Device& device, std::vector<Case> cases, uint64_t seed) {
  bool failed = false;
  run_cases(
      {&device}, std::move(cases), seed,
      [&](Device&, const Job&, const Execution&, const Judgement& judgement) {
        failed |= is_failure(judgement.verdict);
      },
      [&] { return !failed; });
  return failed;
}

bool is_witness(const Bench& bench, Device& faulty, const Case& test) {
  // Witnesses do not change with the suite's seed.
  return fails_any(faulty, {test}, 0) && !fails_any(*bench.devices().front(), {test}, 0);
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
