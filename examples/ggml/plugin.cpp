// ggml's CPU backend as a device.
#include <ggml-cpu.h>

#include <opconform/device.hpp>

#include "claims.hpp"

namespace ggml_device {
namespace {

// ggml has four axes, and skips a node without elements even if it feeds one that has some.
opconform::Claim& limited(opconform::Claim& claim) {
  claim.max_rank = GGML_MAX_DIMS;
  claim.min_extent = 1;
  return claim;
}

// The kernels are chosen when ggml is compiled.
const char* instruction_set() {
  if (ggml_cpu_has_avx512() != 0) return "avx512";
  if (ggml_cpu_has_avx2() != 0) return "avx2";
  if (ggml_cpu_has_avx() != 0) return "avx";
  return ggml_cpu_has_neon() != 0 ? "neon" : "generic";
}

void set_up(opconform::Device& device) {
  ggml_cpu_init();
  // A failed assertion would otherwise start a debugger for its backtrace.
  ggml_set_abort_callback([](const char* message) { fprintf(stderr, "%s\n", message); });
  device.version = ggml_version();
  device.libraries = std::string("ggml=") + ggml_version();
  device.instruction_set = instruction_set();
  device.layouts = OC_LAYOUT_STRIDED | OC_LAYOUT_OFFSET;
  device.max_workers = 1024;
  const Claims claims{device, static_cast<int>(device.options.integer("threads", 1, 1, 512))};
  for (const auto claim :
       {claim_elementwise, claim_rows, claim_movement, claim_products, claim_images, claim_state})
    claim(claims);
}

}  // namespace

opconform::Claim& Claims::forward(const std::string& op, const char* dtypes,
                                  const Builder& build) const {
  return limited(device.forward(op, dtypes, [build, count = threads](const opconform::Call& call) {
    Graph graph(call);
    graph.run_forward(build(graph), count);
  }));
}

opconform::Claim& Claims::backward(const std::string& op, const Builder& build) const {
  return limited(
      device.backward(op, kFloat32, [build, count = threads](const opconform::Call& call) {
        Graph graph(call);
        graph.run_backward(build(graph).front(), count);
      }));
}

void Claims::both(const std::string& op, const char* dtypes, const Builder& build,
                  const char* attribute_values) const {
  forward(op, dtypes, build).attribute_values = attribute_values;
  backward(op, build).attribute_values = attribute_values;
}

}  // namespace ggml_device

OPCONFORM_PLUGIN("ggml", ggml_device::set_up)
