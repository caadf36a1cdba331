#pragma once

#include "harness/worker/protocol.hpp"

namespace opconform::worker {

/// A plugin function answered something other than OC_OK.
class PluginError : public std::runtime_error {
 public:
  PluginError(oc_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}
  [[nodiscard]] oc_status status() const { return status_; }

 private:
  oc_status status_;
};

/// Calls `function(arguments..., error)`, and throws PluginError unless it succeeds.
template <class Function, class... Arguments>
void checked(Function function, Arguments... arguments) {
  oc_error error;
  error.text[0] = '\0';
  const oc_status status = function(arguments..., &error);
  if (status != OC_OK)
    throw PluginError(status, {error.text, strnlen(error.text, sizeof error.text)});
}

/// Opens a shared library, which then stays loaded. Throws PluginError, naming the cause.
const oc_plugin* open_plugin(const std::string& path);

/// A loaded plugin and the device that it created.
class Plugin {
 public:
  /// Throws PluginError.
  Plugin(const oc_plugin* table, const std::vector<wire::Option>& options);
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;
  ~Plugin() { api_.destroy(device_); }

  /// The plugin's functions. Those that its release did not know are null.
  [[nodiscard]] const oc_plugin& api() const { return api_; }
  [[nodiscard]] void* device() const { return device_; }
  [[nodiscard]] const wire::Loaded& description() const { return description_; }
  [[nodiscard]] const oc_claim* claim(size_t index) const { return claims_.at(index); }
  [[nodiscard]] size_t alignment() const { return alignment_; }

 private:
  void describe();

  oc_plugin api_{};
  void* device_ = nullptr;
  wire::Loaded description_;
  std::vector<const oc_claim*> claims_;
  size_t alignment_ = 64;
};

}  // namespace opconform::worker
