#include "harness/worker/plugin.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <bit>

namespace opconform::worker {
namespace {

constexpr size_t kMostClaims = 100'000;
constexpr uint32_t kLargestAlignment = 1 << 16;

void require(bool holds, const std::string& cause) {
  if (!holds) throw PluginError(OC_ERROR, cause);
}

std::string text(const char* maybe) { return maybe == nullptr ? "" : maybe; }

/// A copy in which the fields that the plugin did not know are zero.
template <class Struct>
Struct widened(const Struct* given, size_t required_size, const std::string& name) {
  require(given != nullptr, "the plugin returned a null " + name);
  require(given->struct_size >= required_size,
          name + ".struct_size is " + std::to_string(given->struct_size) +
              ", but the required fields take " + std::to_string(required_size) +
              " bytes; set it with the header's size macro");
  Struct copy{};
  std::memcpy(&copy, given, std::min(given->struct_size, sizeof copy));
  return copy;
}

void check_functions(const oc_plugin& api) {
  require(api.name != nullptr && api.create != nullptr && api.destroy != nullptr &&
              api.describe != nullptr && api.claim != nullptr,
          "a plugin needs name, create, destroy, describe and claim");
  const bool graph = api.compile != nullptr;
  require(graph == (api.execute != nullptr) && graph == (api.release != nullptr),
          "graph mode needs all of compile, execute and release");
  require(graph || api.run != nullptr, "a plugin needs run, or compile, execute and release");
  const bool bytes = api.allocate != nullptr;
  const bool whole = api.upload_tensor != nullptr;
  require(bytes == (api.upload != nullptr) && bytes == (api.download != nullptr) &&
              whole == (api.download_tensor != nullptr) &&
              (bytes || whole) == (api.free != nullptr) && !(bytes && whole),
          "device memory needs either allocate, upload, download and free, or upload_tensor, "
          "download_tensor and free");
}

}  // namespace

const oc_plugin* open_plugin(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw PluginError(OC_ERROR, dlerror());
  void* entry = dlsym(library, "opconform_plugin");
  require(entry != nullptr, path +
                                " does not export opconform_plugin; in C++, include "
                                "<opconform/plugin.h> before defining it");
  return reinterpret_cast<decltype(&opconform_plugin)>(entry)();
}

Plugin::Plugin(const oc_plugin* table, const std::vector<wire::Option>& options) {
  const uint32_t abi = widened(table, OC_END_OF(oc_plugin, abi_major), "oc_plugin").abi_major;
  require(abi == OC_ABI_MAJOR, "the plugin was built for ABI " + std::to_string(abi) +
                                   ", and this opconform has ABI " + std::to_string(OC_ABI_MAJOR));
  api_ = widened(table, OC_END_OF(oc_plugin, run), "oc_plugin");
  check_functions(api_);

  std::vector<oc_option> given;
  std::vector<const oc_option*> pointers;
  given.reserve(options.size());
  pointers.reserve(options.size());
  for (const wire::Option& option : options) {
    pointers.push_back(
        &given.emplace_back(oc_option{OC_OPTION_SIZE, option.key.c_str(), option.value.c_str()}));
  }
  checked(api_.create, pointers.data(), pointers.size(), &device_);
  try {
    describe();
  } catch (const PluginError&) {
    api_.destroy(device_);
    throw;
  }
}

void Plugin::describe() {
  const oc_description own = widened(api_.describe(device_), sizeof(size_t), "oc_description");
  if (own.alignment != 0) alignment_ = own.alignment;
  require(std::has_single_bit(alignment_) && alignment_ <= kLargestAlignment,
          "alignment must be a power of two, at most 65536");
  const bool whole = api_.upload_tensor != nullptr;
  description_ = {.name = api_.name,
                  .version = text(own.version),
                  .libraries = text(own.libraries),
                  .instruction_set = text(own.instruction_set),
                  .relaxations = text(own.relaxations),
                  .figures = {text(own.ulp), text(own.absolute_error)},
                  .layouts = whole ? 0 : own.layouts,
                  .max_workers = std::max(own.max_workers, 1U),
                  .moves_whole_tensors = whole};

  const uint32_t modes =
      (api_.run != nullptr ? OC_EAGER : 0) | (api_.compile != nullptr ? OC_GRAPH : 0);
  while (const oc_claim* given = api_.claim(device_, claims_.size())) {
    require(claims_.size() < kMostClaims, "claim never returns NULL");
    const oc_claim claim = widened(given, OC_END_OF(oc_claim, dtypes), "oc_claim");
    require(claim.op != nullptr && claim.dtypes != nullptr,
            "claim " + std::to_string(claims_.size()) + " needs op and dtypes");
    require((claim.modes & ~modes) == 0, "the claim for " + text(claim.op) +
                                             " names a mode that the plugin has no functions for");
    claims_.push_back(given);
    description_.claims.push_back(
        {claim.op, claim.dtypes, claim.directions != 0 ? claim.directions : uint32_t{OC_FORWARD},
         claim.modes != 0 ? claim.modes : modes, text(claim.operand_dtypes),
         text(claim.attribute_values), text(claim.relaxations), claim.features | own.features,
         claim.min_rank, claim.max_rank, claim.min_extent, claim.max_extent,
         claim.last_extent_multiple, wire::Figures{text(claim.ulp), text(claim.absolute_error)},
         text(claim.graph_ops)});
  }
}

}  // namespace opconform::worker
