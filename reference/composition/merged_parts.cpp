#include "reference/composition/merged_parts.hpp"

#include <numeric>

#include "reference/influence.hpp"

namespace opconform {
namespace {

/// The part of an element that does not depend on the input.
constexpr int64_t kNoPart = -1;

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

  /// Makes `part` hold `other` too.
  void merge(int64_t& part, int64_t other) {
    if (part == kNoPart) part = other;
    if (other != kNoPart) parents_[root(other)] = root(part);
  }

 private:
  IndexMap parents_;
};

/// A step's parts may follow its indices, which are not at hand if an earlier step computes them.
bool has_computed_indices(const Composition& composition, const Step& step,
                          const OutputTypes& results) {
  return !step.op.elementwise && std::ranges::any_of(step.inputs, [&](ValueId id) {
    return id < composition.first_input && !is_float(results[id].dtype);
  });
}

}  // namespace

IndependentParts merged_parts(const Composition& composition, const Call& call, size_t input) {
  const OutputTypes results = composition.result_types(call);
  const Tensor& x = call.input(input);
  Partition partition(x.count());
  // For each value, the part of each element; or nothing, if the input does not reach it.
  std::vector<IndexMap> parts_of(composition.first_input + call.inputs.size());
  const IndexMap own = identity_positions(x.shape);
  parts_of[composition.first_input + input] = own;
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
    IndexMap of_results(count, kNoPart);
    const std::vector<ValueId> operands = composition.operands(step, call);
    for (size_t operand = 0; operand < operands.size(); ++operand) {
      if (operands[operand] == kNoValue || parts_of[operands[operand]].empty()) continue;
      const IndependentParts& through = influence.parts(operand);
      for (const int64_t i : through.frozen) frozen.push_back(parts_of[operands[operand]][i]);
      IndexMap merged(through.count, kNoPart);
      for (size_t i = 0; i < through.of_input.size(); ++i)
        partition.merge(merged[through.of_input[i]], parts_of[operands[operand]][i]);
      for (int64_t i = 0; i < count; ++i)
        partition.merge(of_results[i], merged[through.of_output[i]]);
    }
    auto next = of_results.begin();
    for (const ValueId id : step.results) {
      parts_of[id].assign(next, next + element_count(results[id].shape));
      next += std::ssize(parts_of[id]);
    }
  }

  IndependentParts parts{.count = x.count() + 1};
  for (const int64_t member : own) parts.of_input.push_back(partition.root(member));
  for (const ValueId id : composition.outputs) {
    if (id >= composition.first_input)
      parts_of[id].resize(call.input(id - composition.first_input).count(), kNoPart);
    for (const int64_t member : parts_of[id])
      parts.of_output.push_back(member == kNoPart ? x.count() : partition.root(member));
  }
  Marks is_frozen(x.count());
  for (const int64_t member : frozen) {
    if (member != kNoPart) is_frozen[partition.root(member)] = 1;
  }
  std::ranges::copy_if(own, std::back_inserter(parts.frozen),
                       [&](int64_t member) { return is_frozen[parts.of_input[member]] != 0; });
  return parts;
}

}  // namespace opconform
