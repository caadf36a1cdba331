#include "harness/pipeline/device_target.hpp"

namespace opconform {

CellKey cell_key(const Device& device, const Subject& subject, Mode mode) {
  return {device.name(), subject.spec->name, std::string(name_of(subject.dtype)),
          name_of(subject.direction), name_of(mode)};
}

DeviceTarget::DeviceTarget(Device& device, const Subject& subject, Mode mode, Leniency given)
    : device(&device),
      subject(subject),
      mode(mode),
      key(cell_key(device, subject, mode)),
      claims(device.claims_covering(subject, mode)) {
  leniency = std::move(given);
}

const Claim* DeviceTarget::claim_of(const Case& test) const {
  if (test.subject == subject) return claim_for(claims, test);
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
  return opconform::execute(*device, jobs,
                            canaries != nullptr ? canaries->of(*device, jobs) : nullptr);
}

}  // namespace opconform
