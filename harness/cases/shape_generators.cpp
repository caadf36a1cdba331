#include "harness/cases/generators.hpp"

namespace opconform {
namespace {

/// Lengths around vector widths, tiles and blocks.
Shape lengths_of(Tier tier) {
  Shape lengths{8, 15, 16, 17, 33, 64, 65, 127, 257, 1000, 4097};
  if (tier != Tier::deep) return lengths;
  for (int64_t length = 9; length <= 130; ++length) lengths.push_back(length);
  for (int64_t power = 256; power <= 131072; power *= 2)
    lengths.insert(lengths.end(), {power - 1, power, power + 1});
  return lengths;
}

/// The bound of a long sum is too loose to show one dropped term. Whole numbers make it exact, and
/// a spike makes the last term count.
void add_with_telling_values(const CallCase& call, int64_t length, Generation& generation) {
  generation.add(call);
  if (generation.spec().op->elementwise || !is_float(generation.subject.dtype)) return;
  CallCase exact = with_values(generation.spec(), call, {"whole"});
  if (generation.is_backward()) exact.cotangent_values = {"whole"};
  generation.add(exact);
  if (length < 256 || call.inputs.empty()) return;
  CallCase spiked = call;
  spiked.inputs[generation.spec().cell_input]->values = {"spike", {1}};
  generation.add(spiked);
}

}  // namespace

void generate_shapes(Generation& generation) {
  for (const Instance& instance : generation.instances)
    generation.add(
        instance.calls(instance.slots().size() <= 3 || instance.run_rank() == 0 ? 24 : 4));
}

void generate_degenerate_shapes(Generation& generation) {
  for (const Instance& instance : generation.instances) {
    if (instance.run_rank() > 3) continue;
    generation.add(instance.with_all(1).calls(4));
    for (const Instance::Slot& slot : instance.slots()) {
      for (const int64_t extent : {0, 1}) {
        if (const auto changed = instance.with(slot, extent))
          generation.add(changed->calls(instance.run_rank() <= 2 ? 3 : 1));
      }
    }
  }
}

void generate_broadcasts(Generation& generation) {
  for (const Instance& instance : generation.instances) {
    const size_t rank = instance.broadcast_rank();
    if (rank == 0 || rank > 4) continue;
    const size_t operands = instance.form().operands.size();
    const uint32_t all = (1U << rank) - 1;
    for (size_t operand = 0; operand < operands; ++operand) {
      for (size_t dropped = 1; dropped <= rank; ++dropped)
        generation.add(instance.broadcasting(operand, 0, dropped).calls(1));
      for (uint32_t ones = 1; ones <= all; ++ones) {
        const Instance narrowed = instance.broadcasting(operand, ones, 0);
        generation.add(narrowed.calls(1));
        // The next operand is broadcast too, along other axes.
        for (uint32_t other = 1; other <= all && rank <= 3; ++other) {
          if ((other & ones) == 0)
            generation.add(
                narrowed.broadcasting((operand + 1) % operands, other, other & 1).calls(1));
        }
      }
      if (const auto empty = instance.with(instance.slots().front(), 0))
        generation.add(empty->broadcasting(operand, 1, 0).calls(1));
    }
  }
}

void generate_lengths(Generation& generation) {
  const int64_t budget = generation.tier == Tier::deep ? 600'000 : 40'000;
  const bool one_run = generation.spec().forms.front().symbols().size() == 1;
  for (const Instance& instance : generation.one_per_form(one_run ? 2 : 1)) {
    for (const Instance::Slot& slot : instance.slots()) {
      for (const int64_t length : lengths_of(generation.tier)) {
        for (const CallCase& call :
             instance.with_all(length < 200 ? 3 : 2).with(slot, length)->calls(1)) {
          if (Case{.subject = generation.subject, .calls = {call}}.elements() <= budget)
            add_with_telling_values(call, length, generation);
        }
      }
    }
  }
}

}  // namespace opconform
