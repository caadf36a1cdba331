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
    for (const Case& test : batch.cases) costs.back() += cost_of(work, batch, test);
  }
  return costs.empty() ? std::vector<int64_t>{1} : costs;
}

}  // namespace

Division divide(const std::vector<Work>& work, const Plan& plan, Shard shard, size_t jobs) {
  std::vector<std::vector<int64_t>> costs(work.size());
  TaskQueue queue;
  for (size_t i = 0; i < work.size(); ++i)
    queue.push_back([&, i] { costs[i] = chunk_costs(work[i], plan); });
  queue.run(jobs);

  std::map<std::string, size_t> shuffled;
  int64_t total = 0;
  for (size_t i = 0; i < work.size(); ++i) {
    shuffled[digest(work[i].name()) + work[i].name()] = i;
    total = std::reduce(costs[i].begin(), costs[i].end(), total);
  }
  Division division{std::vector<std::optional<Share>>(work.size())};
  int64_t start = 0;
  for (const auto& [name, i] : shuffled) {
    division.digest =
        digest(fmt::format("{}{}{}", division.digest, name, fmt::join(costs[i], " ")));
    for (size_t chunk = 0; chunk < costs[i].size(); start += costs[i][chunk++]) {
      if ((start + costs[i][chunk] / 2) * shard.count / total != shard.index) continue;
      division.shares[i] = {division.shares[i].value_or(Share{chunk}).first, chunk + 1};
    }
  }
  return division;
}

}  // namespace opconform
