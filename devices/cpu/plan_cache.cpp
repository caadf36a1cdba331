#include "devices/cpu/plan_cache.hpp"

#include <cstddef>
#include <optional>
#include <utility>

#include "devices/cpu/portable.hpp"
#include "devices/cpu/signature.hpp"

namespace opconform::cpu {
namespace {

constexpr size_t kMostPlans = 256;
// A plan owns its temporaries, so keeping large ones would hold on to much memory.
constexpr size_t kMostTemporaryBytes = 256 << 10;

size_t temporary_bytes(const Plan& plan) {
  size_t bytes = 0;
  for (const Plan::Stage& stage : plan.stages) {
    for (const auto& [argument, buffer] : stage.arguments) {
      if (!buffer.operand) bytes += buffer.layout.get_size();
    }
  }
  return bytes;
}

// Declares the results, since only then does the host lay them out.
std::string layouts_of(const std::vector<kernels::Operand>& results, const Call& call) {
  std::string layouts;
  for (const kernels::Operand& result : results) append_signature(layouts, &result.in(call).raw());
  return layouts;
}

}  // namespace

std::shared_ptr<Plan> PlanCache::plan_for(const kernels::Op& op, const Recipe& recipe,
                                          const Call& call, const std::string& epilogue) {
  const std::string signature = signature_of(call) + epilogue;
  if (const auto kept = entries_.find(signature); kept != entries_.end()) {
    const Entry& entry = kept->second;
    if (layouts_of(entry.results, call) == entry.result_layouts) return entry.plan;
  }
  std::vector<kernels::Operand> results = infer_results(op, call);
  std::optional<Plan> made = make_plan(runtime_, recipe, call, results);
  std::shared_ptr<Plan> plan = made ? std::make_shared<Plan>(std::move(*made)) : nullptr;
  if (plan == nullptr || temporary_bytes(*plan) <= kMostTemporaryBytes) {
    std::string layouts = layouts_of(results, call);
    keep(signature, {std::move(results), std::move(layouts), plan});
  }
  return plan;
}

void PlanCache::keep(const std::string& signature, Entry entry) {
  if (!entries_.insert_or_assign(signature, std::move(entry)).second) return;
  signatures_.push_back(signature);
  if (signatures_.size() <= kMostPlans) return;
  entries_.erase(signatures_.front());
  signatures_.pop_front();
}

}  // namespace opconform::cpu
