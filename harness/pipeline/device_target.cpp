#include "harness/pipeline/device_target.hpp"

#include "harness/pipeline/known_steps.hpp"

namespace opconform {
namespace {

/// The gradient of a random op must go with what the device itself draws in the forward call. If
/// that call fails, its own cell says so.
void add_forward_results(const DeviceTarget& target, const std::vector<const PreparedCase*>& cases,
                         std::vector<Execution>& executions) {
  std::vector<Job> jobs;
  std::vector<Execution*> owners;
  for (size_t i = 0; i < cases.size(); ++i) {
    const PreparedCase* forward = cases[i]->forward.get();
    const Claim* claim = forward == nullptr ? nullptr : target.claim_of(forward->test);
    if (claim == nullptr || executions[i].calls.empty()) continue;
    jobs.push_back({forward, claim, target.mode});
    owners.push_back(&executions[i]);
  }
  if (jobs.empty()) return;
  std::vector<Execution> forwards = execute(*target.device, jobs, nullptr);
  for (size_t i = 0; i < jobs.size(); ++i) {
    std::vector<CallOutcome>& calls = forwards[i].calls;
    for (size_t call = 0; call < std::min(calls.size(), owners[i]->calls.size()); ++call) {
      if (calls[call].status == CallStatus::ok)
        owners[i]->calls[call].forward_results = std::move(calls[call].results);
    }
  }
}

}  // namespace

CellKey cell_key(const Device& device, const Subject& subject, Mode mode) {
  return {device.name(), subject.spec->name, std::string(name_of(subject.dtype)),
          name_of(subject.direction), name_of(mode)};
}

DeviceTarget::DeviceTarget(Device& device, const Subject& subject, Mode mode, Leniency given)
    : device(&device),
      subject(subject.of_cell()),
      mode(mode),
      key(cell_key(device, subject, mode)),
      claims(device.claims_covering(subject, mode)) {
  leniency = std::move(given);
}

const Claim* DeviceTarget::claim_of(const Case& test) const {
  if (test.subject.of_cell() == subject) return claim_for(claims, test);
  return claim_for(device->claims_covering(test.subject, mode), test);
}

bool DeviceTarget::is_largest_so_far(const LargestCase& passed) const {
  const std::lock_guard lock(record_->mutex);
  if (record_->largest.is_larger_than(passed)) return false;
  record_->largest = passed;
  return true;
}

std::vector<Execution> DeviceTarget::execute(const std::vector<const PreparedCase*>& cases) const {
  if (!skip_reason.empty()) return {cases.size(), Execution{.skipped = skip_reason}};
  std::vector<Job> jobs;
  jobs.reserve(cases.size());
  for (const PreparedCase* prepared : cases)
    jobs.push_back({prepared, claim_of(prepared->test), mode});
  std::vector<Execution> executions = opconform::execute(
      *device, jobs, canaries != nullptr ? canaries->of(*device, jobs) : nullptr);
  add_forward_results(*this, cases, executions);
  for (size_t i = 0; i < cases.size() && leniency_of; ++i) {
    if (cases[i]->test.graph) note_known_steps(*this, *cases[i], executions[i]);
  }
  return executions;
}

}  // namespace opconform
