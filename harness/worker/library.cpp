// The worker's loop as a shared library, for hosts that are not C++ programs.

#include "harness/worker/plugin.hpp"
#include "harness/worker/serve.hpp"

/// Serves the harness until it has finished, and returns an exit status. `open` is given the path
/// that the harness names. It returns the plugin, or null after writing the cause to `error`.
extern "C" __attribute__((visibility("default"))) int opconform_serve(
    const oc_plugin* (*open)(const char* path, oc_error* error)) {
  return opconform::worker::serve([open](const std::string& path) {
    oc_error error{};
    const oc_plugin* plugin = open(path.c_str(), &error);
    if (plugin == nullptr) throw opconform::worker::PluginError(OC_ERROR, error.text);
    return plugin;
  });
}
