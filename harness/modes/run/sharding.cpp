#include "harness/modes/run/sharding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "harness/device/interruption.hpp"
#include "harness/pipeline/task_queue.hpp"
#include "text/digest.hpp"

namespace opconform {
namespace {

/// What any call costs, and how much more a backward one does, in the units of cost_of.
constexpr int64_t kCostOfACall = 600;
constexpr int64_t kBackwardFactor = 3;
/// The copies in a stacked call are only moved, not judged.
constexpr int64_t kCopiedElementsPerUnit = 30;

int64_t cost_of(const Work& work, const Batch& batch, const Case& test) {
  const int64_t cells = std::ranges::count_if(
      work.cells, [&](const ClaimedCell& cell) { return batch.is_for(cell) && cell.takes(test); });
  if (cells == 0) return 0;
  int64_t cost = test.elements() / kCopiedElementsPerUnit;
  for (const CallCase& call : test.calls)
    cost += kCostOfACall + (test.invalid ? 0 : cost_of(*test.subject.spec, call));
  // The reference takes about as long as two devices.
  return cost * (2 + cells) * (test.subject.direction == Direction::backward ? kBackwardFactor : 1);
}

/// A subject without cases gets one chunk, so that some shard reports its cells.
std::vector<int64_t> chunk_costs(const Work& work, const Plan& plan) {
  throw_if_interrupted();
  std::vector<int64_t> costs;
  for (const Batch& batch : work.batches(plan)) {
    costs.push_back(1);
    for (const Case& test : expanded(batch.cases)) costs.back() += cost_of(work, batch, test);
  }
  return costs.empty() ? std::vector<int64_t>{1} : costs;
}

}  // namespace

std::vector<ChunkCosts> estimate_costs(const std::vector<Work>& work, const Plan& plan,
                                       size_t jobs) {
  std::vector<ChunkCosts> subjects(work.size());
  TaskQueue queue;
  for (size_t i = 0; i < work.size(); ++i)
    queue.push_back([&, i] { subjects[i] = {work[i].name(), chunk_costs(work[i], plan)}; });
  queue.run(jobs);
  return subjects;
}

Division divide(const std::vector<ChunkCosts>& subjects, Shard shard) {
  std::map<std::string, size_t> shuffled;
  int64_t total = 0;
  for (size_t i = 0; i < subjects.size(); ++i) {
    const auto& [name, costs] = subjects[i];
    shuffled[digest(name) + name] = i;
    total = std::reduce(costs.begin(), costs.end(), total);
  }
  Division division{std::vector<std::optional<Share>>(subjects.size())};
  int64_t start = 0;
  for (const auto& [name, i] : shuffled) {
    const std::vector<int64_t>& costs = subjects[i].costs;
    division.digest = digest(fmt::format("{}{}{}", division.digest, name, fmt::join(costs, " ")));
    for (size_t chunk = 0; chunk < costs.size(); start += costs[chunk++]) {
      if ((start + costs[chunk] / 2) * shard.count / total != shard.index) continue;
      division.shares[i] = {division.shares[i].value_or(Share{chunk}).first, chunk + 1};
    }
  }
  return division;
}

}  // namespace opconform
