#include "harness/generate/generators.hpp"

namespace opconform {

void generate_shapes(Generation& generation) {
  // Images have rank 4, and kernels treat each set and order of their axes in its own way.
  const bool has_axis_lists =
      std::ranges::any_of(generation.spec().attributes, [](const AttributeSpec& attribute) {
        return attribute.type == AttributeType::axes ||
               attribute.type == AttributeType::permutation;
      });
  for (const Instance& instance : generation.instances) {
    const size_t slots = instance.slots().size();
    generation.add(instance.calls(slots <= 3 || instance.run_rank() == 0 ? 24 : 4));
    if (slots == 4 && has_axis_lists && generation.tier != Tier::smoke)
      generation.add(instance.calls(24));
  }
}

}  // namespace opconform
