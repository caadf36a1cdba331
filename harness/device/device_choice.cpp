#include "harness/device/device_choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "harness/secrets/secrets.hpp"
#include "harness/spec/names.hpp"
#include "text/glob.hpp"
#include "text/plain_text.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

namespace fs = std::filesystem;

/// Registered, but only run when asked for.
constexpr std::array<std::string_view, 7> kNotByDefault{"cuda_sim", "faulty", "template",   "torch",
                                                        "paddle",   "jax",    "onnxruntime"};
/// Shipped, but left out of a build that lacks their library.
constexpr std::array<std::string_view, 3> kOptionalInBuild{"cpu", "cuda", "cuda_sim"};

std::string plugin_name(const fs::path& file) {
  const std::string stem = file.stem();
  return file.extension() == ".so" && stem.starts_with("lib") && stem.size() > 3 ? stem.substr(3)
                                                                                 : stem;
}

/// Where the device ends and its options start. A path may hold colons, and so may an option's
/// value.
size_t end_of_device(const std::string& argument) {
  for (size_t end = argument.find(':');; end = argument.find(':', end + 1)) {
    std::error_code ignored;
    if (fs::is_regular_file(argument.substr(0, end), ignored)) return end;
    if (end == std::string::npos) return argument.find(':');
  }
}

DeviceChoice parse_device(const std::string& argument,
                          const std::vector<DeviceChoice>& registered) {
  const size_t end = end_of_device(argument);
  const std::string device = argument.substr(0, end);
  DeviceChoice choice;
  if (const auto found = std::ranges::find(registered, device, &DeviceChoice::name);
      found != registered.end()) {
    choice = *found;
  } else if (device.find_first_of("./") == std::string::npos) {
    throw InputError(unknown_name("device", device, names_of(registered)));
  } else if (matches_glob("*.c", device) ||
             matches_glob("*.c[cpux]*", fs::path(device).extension())) {
    throw InputError(device + " is source code: build it, and give --device the shared library");
  } else if (fs::is_regular_file(device)) {
    choice.plugin = fs::absolute(device).lexically_normal();
  } else {
    throw InputError(device + ": no such plugin file");
  }
  choice.requested = true;
  for (const std::string& option :
       split(end == std::string::npos ? "" : argument.substr(end + 1), ',')) {
    const auto [key, value] = split_once(option, '=');
    if (key.empty() || key == option)
      throw InputError(
          fmt::format(R"(--device {}: expected key=value, found "{}")", argument, option));
    if (key == "label") {
      choice.label = masked_name(value);
    } else {
      choice.options.push_back({key, value});
    }
  }
  return choice;
}

std::string as_typed(const std::vector<wire::Option>& options) {
  std::string text;
  for (const wire::Option& option : options)
    text += (text.empty() ? ":" : ",") + option.key + "=" + option.value;
  return text;
}

}  // namespace

std::string DeviceChoice::options_text() const {
  const std::string typed = as_typed(options);
  // Mask the line as a report would show it, so that a stored name gets the same mask.
  const std::string line = single_line(typed);
  const std::string masked = masked_name(line);
  return masked == line ? typed : masked;
}

std::string DeviceChoice::argument(const Installation& installation) const {
  const std::string device =
      !name.empty() && plugin.parent_path() == installation.devices ? name : plugin.string();
  return device + as_typed(options) +
         (label.empty() ? "" : (options.empty() ? ":label=" : ",label=") + label);
}

fs::path DeviceChoice::known_failures_file() const {
  return fs::path(plugin).replace_extension(".known.json");
}

std::vector<DeviceChoice> registered_devices(const Installation& installation) {
  std::vector<std::string> folders = search_path("OPCONFORM_PLUGIN_PATH");
  folders.push_back(installation.devices);
  std::map<std::string, fs::path> plugins;
  for (const std::string& folder : folders) {
    std::error_code not_a_folder;
    for (const fs::path& file : fs::directory_iterator(folder, not_a_folder)) {
      if (file.extension() == ".so" || file.extension() == ".py")
        plugins.emplace(plugin_name(file), fs::absolute(file).lexically_normal());
    }
    if (not_a_folder && folder != installation.devices)
      throw InputError(
          fmt::format("OPCONFORM_PLUGIN_PATH: {}: {}", folder, not_a_folder.message()));
  }
  for (const std::string_view name : kOptionalInBuild)
    plugins.emplace(name, installation.devices / (std::string(name) + ".so"));
  std::vector<DeviceChoice> choices;
  choices.reserve(plugins.size());
  for (const auto& [name, file] : plugins) choices.push_back({name, file});
  return choices;
}

std::vector<DeviceChoice> choose_devices(const Installation& installation,
                                         const std::vector<std::string>& arguments) {
  std::vector<DeviceChoice> registered = registered_devices(installation);
  if (arguments.empty()) {
    std::erase_if(registered, [](const DeviceChoice& choice) {
      return std::ranges::count(kNotByDefault, choice.name) != 0;
    });
    return registered;
  }
  std::vector<DeviceChoice> chosen;
  chosen.reserve(arguments.size());
  for (const std::string& argument : arguments)
    chosen.push_back(parse_device(argument, registered));
  return chosen;
}

}  // namespace opconform
