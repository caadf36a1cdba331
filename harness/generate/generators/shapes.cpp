#include "harness/generate/generators.hpp"

namespace opconform {

void generate_shapes(Generation& generation) {
  for (const Instance& instance : generation.instances)
    generation.add(
        instance.calls(instance.slots().size() <= 3 || instance.run_rank() == 0 ? 24 : 4));
}

}  // namespace opconform
