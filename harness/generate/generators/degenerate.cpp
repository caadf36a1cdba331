#include "harness/generate/generators.hpp"

namespace opconform {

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

}  // namespace opconform
