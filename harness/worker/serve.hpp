#pragma once

#include <opconform/plugin.h>

#include <functional>
#include <string>

namespace opconform::worker {

/// The worker's loop: serves the harness on standard input and output until that has finished.
/// `open` turns the path that the harness names into a plugin, or throws PluginError.
void serve(const std::function<const oc_plugin*(const std::string& path)>& open);

}  // namespace opconform::worker
