#include "devices/cpu/runtime.hpp"

#include <dlfcn.h>
#include <oneapi/dnnl/dnnl_debug.h>

#include <opconform/errors.hpp>
#include <string_view>
#include <vector>

#include "devices/cpu/onednn_api.hpp"

namespace opconform::cpu {
namespace {

constexpr int kCachedPrimitives = 192;

void limit_instruction_set(Options& options) {
  // Without the option oneDNN chooses, as it does in any other program.
  if (!options.text("isa")) return;
  std::vector<std::string> names;
  for (const api::Isa& isa : api::instruction_sets()) names.push_back(isa.name);
  const std::string chosen = options.choice("isa", names);
  for (const api::Isa& isa : api::instruction_sets()) {
    if (isa.name != chosen) continue;
    if (dnnl::set_max_cpu_isa(isa.value) != dnnl::status::success) {
      throw Unavailable("this oneDNN cannot be limited to isa=" + chosen);
    }
  }
}

void set_threads(Options& options) {
  const auto threads = static_cast<int>(options.integer("threads", 1, 1, 1024));
  // Linking OpenMP could bring in a runtime other than the one that oneDNN was built with.
  const auto set = reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "omp_set_num_threads"));
  if (set != nullptr) {
    set(threads);
  } else if (options.text("threads")) {
    throw Unavailable("threads= needs a oneDNN that was built with OpenMP");
  }
}

}  // namespace

void configure_onednn(Options& options) {
  limit_instruction_set(options);
  set_threads(options);
  // Otherwise ONEDNN_DEFAULT_FPMATH_MODE could narrow float32, with no relaxation declared.
  dnnl::set_default_fpmath_mode(dnnl::fpmath_mode::strict);
  // oneDNN searches its whole cache for each primitive that it evicts, and a suite's shapes come
  // back soon or never.
  dnnl::set_primitive_cache_capacity(kCachedPrimitives);
}

std::string onednn_version() {
  const dnnl::version_t& version = *dnnl::version();
  return std::to_string(version.major) + "." + std::to_string(version.minor) + "." +
         std::to_string(version.patch);
}

std::string effective_instruction_set() {
  constexpr std::string_view kPrefix = "cpu_isa_";
  std::string_view name = dnnl_cpu_isa2str(dnnl_get_effective_cpu_isa());
  if (name.starts_with(kPrefix)) name.remove_prefix(kPrefix.size());
  return std::string(name);
}

bool flushes_bfloat16() {
  // The value of an instruction set has the bits of all those that it includes.
  constexpr unsigned kBits = dnnl_cpu_isa_avx512_core_bf16;
  return (dnnl_get_effective_cpu_isa() & kBits) == kBits;
}

}  // namespace opconform::cpu
