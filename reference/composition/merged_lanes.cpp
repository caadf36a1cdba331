#include "reference/composition/merged_lanes.hpp"

#include <numeric>

#include "reference/influence.hpp"

namespace opconform {
namespace {

/// The lane of an element that does not depend on the input.
constexpr int64_t kNoLane = -1;

/// Disjoint sets of the input's elements. Each is named by any of its members.
class Partition {
 public:
  explicit Partition(int64_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  int64_t root(int64_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  /// Makes `lane` hold `other` too.
  void merge(int64_t& lane, int64_t other) {
    if (lane == kNoLane) lane = other;
    if (other != kNoLane) parents_[root(other)] = root(lane);
  }

 private:
  IndexMap parents_;
};

/// A step's lanes may follow its indices, which are not at hand if an earlier step computes them.
bool has_computed_indices(const Composition& composition, const Step& step,
                          const OutputTypes& results) {
  return !step.op.elementwise && std::ranges::any_of(step.inputs, [&](ValueId id) {
    return id < composition.first_input && !is_float(results[id].dtype);
  });
}

}  // namespace

Lanes merged_lanes(const Composition& composition, const Call& call, size_t input) {
  const OutputTypes results = composition.result_types(call);
  const Tensor& x = call.input(input);
  Partition partition(x.count());
  // For each value, the lane of each element; or nothing, if the input does not reach it.
  std::vector<IndexMap> lanes_of(composition.first_input + call.inputs.size());
  const IndexMap own = broadcast_positions(x.shape, x.shape);
  lanes_of[composition.first_input + input] = own;
  IndexMap frozen;

  for (const Step& step : composition.steps) {
    const Call step_call = composition.step_call(step, call, [&](ValueId id) {
      return id < composition.first_input ? Tensor::zeros(results[id])
                                          : call.input(id - composition.first_input);
    });
    int64_t count = 0;
    for (const ValueId id : step.results) count += element_count(results[id].shape);
    const Op mixing;
    const Influence influence(has_computed_indices(composition, step, results) ? mixing : step.op,
                              step_call, count);
    IndexMap of_results(count, kNoLane);
    const std::vector<ValueId> operands = composition.operands(step, call);
    for (size_t operand = 0; operand < operands.size(); ++operand) {
      if (operands[operand] == kNoValue || lanes_of[operands[operand]].empty()) continue;
      const Lanes& through = influence.lanes(operand);
      for (const int64_t i : through.frozen) frozen.push_back(lanes_of[operands[operand]][i]);
      IndexMap merged(through.count, kNoLane);
      for (size_t i = 0; i < through.of_input.size(); ++i)
        partition.merge(merged[through.of_input[i]], lanes_of[operands[operand]][i]);
      for (int64_t i = 0; i < count; ++i)
        partition.merge(of_results[i], merged[through.of_output[i]]);
    }
    auto next = of_results.begin();
    for (const ValueId id : step.results) {
      lanes_of[id].assign(next, next + element_count(results[id].shape));
      next += std::ssize(lanes_of[id]);
    }
  }

  Lanes lanes{.count = x.count() + 1};
  for (const int64_t member : own) lanes.of_input.push_back(partition.root(member));
  for (const ValueId id : composition.outputs) {
    for (const int64_t member : lanes_of[id])
      lanes.of_output.push_back(member == kNoLane ? x.count() : partition.root(member));
  }
  Marks is_frozen(x.count());
  for (const int64_t member : frozen) {
    if (member != kNoLane) is_frozen[partition.root(member)] = 1;
  }
  std::ranges::copy_if(own, std::back_inserter(lanes.frozen),
                       [&](int64_t member) { return is_frozen[lanes.of_input[member]] != 0; });
  return lanes;
}

}  // namespace opconform
