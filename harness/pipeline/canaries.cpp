#include "harness/pipeline/canaries.hpp"

namespace opconform {

void Canaries::offer(const Device& device, const Job& job, const Judgement& judgement) {
  const Case& test = job.prepared->test;
  if (judgement.verdict != Verdict::pass || test.invalid || find(device) != nullptr ||
      test.shape_class() != ShapeClass::plain)
    return;
  const std::lock_guard lock(mutex_);
  if (!kept_.contains(&device)) kept_.emplace(&device, Kept{*job.prepared, job.claim, job.mode});
}

const Canaries::Kept* Canaries::find(const Device& device) {
  const std::lock_guard lock(mutex_);
  const auto found = kept_.find(&device);
  return found == kept_.end() ? nullptr : &found->second;
}

Canary Canaries::of(const Device& device, const std::vector<Job>& jobs) {
  return [this, &device, &jobs](Worker& worker, const std::vector<Execution>& so_far) {
    for (size_t i = 0; i < jobs.size() && find(device) == nullptr; ++i) {
      if (!so_far[i].calls.empty()) offer(device, jobs[i], judge(*jobs[i].prepared, so_far[i], {}));
    }
    const Kept* kept = find(device);
    if (kept == nullptr) return true;
    const Job job{&kept->prepared, kept->claim, kept->mode};
    return conforms(judge(kept->prepared, execute_on(worker, device, job), {}).verdict);
  };
}

}  // namespace opconform
