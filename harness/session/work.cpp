#include "harness/session/work.hpp"

#include <algorithm>

#include "harness/session/tally.hpp"

namespace opconform {

std::string Work::name() const {
  const CellKey& key = targets.front().key;
  return key.op + "/" + key.dtype + "/" + key.direction;
}

bool Work::is_claimed(const Case& test) const {
  return std::ranges::any_of(
      targets, [&](const Target& target) { return claim_for(target.claims, test) != nullptr; });
}

std::vector<Chunk> Work::chunks(const Plan& plan) const {
  return cut_into_chunks(
      plan.cases_of(subject, [&](const Case& test) { return is_claimed(test); }));
}

std::vector<Work> work_of(const Bench& bench, const Plan& plan) {
  std::vector<Work> all;
  for (const Subject& subject : plan.subjects()) {
    Work work{subject};
    for (const auto& device : bench.devices()) {
      for (const Mode mode : plan.selection().modes()) {
        std::vector<const Claim*> claims = device->claims_covering(subject, mode);
        if (claims.empty() || !plan.may_run_under(subject, claims)) continue;
        work.targets.push_back({device.get(), mode, cell_key(*device, subject, mode),
                                std::move(claims), bench.leniency(*device, subject, mode)});
      }
    }
    if (!work.targets.empty()) all.push_back(std::move(work));
  }
  return all;
}

}  // namespace opconform
