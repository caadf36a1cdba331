#include "harness/generate/generators.hpp"

namespace opconform {

void generate_bit_patterns(Generation& generation) {
  const Spec& spec = generation.spec();
  const int bits = bits_of(generation.subject.dtype);
  // Gradients draw moderate magnitudes only.
  if (!spec.op->elementwise || spec.inputs.size() != 1 || bits > 16 || generation.is_backward())
    return;
  for (const CallCase& call : generation.calls_of_length(int64_t{1} << bits))
    generation.add(with_values(spec, call, {"bits"}));
}

}  // namespace opconform
