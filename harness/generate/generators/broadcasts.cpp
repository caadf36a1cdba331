#include "harness/generate/generators.hpp"

namespace opconform {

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

}  // namespace opconform
