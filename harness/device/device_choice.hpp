#pragma once

#include "harness/device/installation.hpp"
#include "harness/worker/protocol.hpp"

namespace opconform {

/// A plugin and its options, before it is loaded.
struct DeviceChoice {
  /// The name under which it is registered. Empty if it was given as a path.
  std::string name;
  std::filesystem::path plugin;
  std::vector<wire::Option> options;
  /// The name that the option label= gives it.
  std::string label;
  /// The user named it with --device.
  bool requested = false;

  /// The options as they follow a name, as in ":isa=avx2", with their secrets masked.
  [[nodiscard]] std::string options_text() const;
  /// What to give --device, in any working directory, to get this device again.
  [[nodiscard]] std::string argument(const Installation& installation) const;
  /// The known-failures file beside the plugin. It need not exist.
  [[nodiscard]] std::filesystem::path known_failures_file() const;
};

/// The shipped plugins and those on OPCONFORM_PLUGIN_PATH, by name.
std::vector<DeviceChoice> registered_devices(const Installation& installation);

/// The devices that --device arguments name, or with none, those of a default run.
/// Throws InputError.
std::vector<DeviceChoice> choose_devices(const Installation& installation,
                                         const std::vector<std::string>& arguments);

}  // namespace opconform
