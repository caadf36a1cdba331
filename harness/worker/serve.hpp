#pragma once

#include <opconform/plugin.h>

#include <functional>
#include <string>

namespace opconform::worker {

using OpenPlugin = std::function<const oc_plugin*(const std::string& path)>;

/// The worker's loop: serves the harness on standard input and output until that has finished.
/// `open` turns the path that the harness names into a plugin, or throws PluginError.
/// Returns the process's exit status.
int serve(const OpenPlugin& open);

}  // namespace opconform::worker
