#include "harness/session/canaries.hpp"

namespace opconform {

void Canaries::offer(const Device& device, const Job& job, const Judgement& judgement) {
  const Case& test = job.prepared->test;
  if (judgement.verdict != Verdict::pass || test.invalid || test.shape_class() != ShapeClass::plain)
    return;
  const std::lock_guard lock(mutex_);
  if (!kept_.contains(&device)) kept_.emplace(&device, Kept{*job.prepared, job.claim, job.mode});
}

Canary Canaries::of(const Device& device) const {
  const std::lock_guard lock(mutex_);
  const auto found = kept_.find(&device);
  if (found == kept_.end()) return nullptr;
  return [&device, &kept = found->second](Worker& worker) {
    const Job job{&kept.prepared, kept.claim, kept.mode};
    return conforms(judge(job, execute_on(worker, device, job), {}).verdict);
  };
}

}  // namespace opconform
