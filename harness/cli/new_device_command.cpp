#include <fmt/format.h>
#include <fmt/os.h>

#include "harness/cli/commands.hpp"
#include "harness/cli/typed_values.hpp"
#include "harness/secrets/secrets.hpp"
#include "harness/secrets/stored_replay.hpp"
#include "text/files.hpp"
#include "text/input_error.hpp"
#include "text/shell_word.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

struct NewDeviceArguments {
  std::string name;
  std::string language = "cpp";

  void declare(OptionSet& options) {
    options.positional("NAME", "The device's name", name);
    options.one("--lang", "c|cpp|python", "Its language (cpp)", [this](const std::string& text) {
      parse_choice("language", text, {"c", "cpp", "python"});
      language = text;
    });
  }
};

namespace fs = std::filesystem;

/// The name becomes a folder, a CMake target and a string in source code.
void check_name(const std::string& name) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  if (name.empty() || std::isalpha(static_cast<unsigned char>(name[0])) == 0 ||
      !std::ranges::all_of(name, allowed)) {
    throw InputError(fmt::format(
        R"("{}" is not a device name: start with a letter, and use letters, digits, _ and -)",
        name));
  }
  constexpr std::array<std::string_view, 8> kTakenTargets{"all", "clean",     "help",    "install",
                                                          "m",   "opconform", "package", "test"};
  if (std::ranges::count(kTakenTargets, name) != 0)
    throw InputError(
        fmt::format(R"(CMake cannot build a device named "{}"; choose another name)", name));
  if (fs::exists(fs::symlink_status(name)) && !(fs::is_directory(name) && fs::is_empty(name)))
    throw InputError(fmt::format("./{} exists already", name));
}

using Slots = std::vector<std::pair<std::string, std::string>>;

/// A project is shared with others, so it finds an installation in the home directory by $HOME.
Slots slots_for(const std::string& name, const Installation& installation) {
  Slots slots{{"@NAME@", name}, {"@OPCONFORM@", stored_replay(shell_word(installation.command()))}};
  const std::string prefix = redacted(installation.prefix().string());
  if (prefix.starts_with('~')) {
    std::string quoted = "\"$ENV{HOME}";
    for (const char c : prefix.substr(1))
      quoted += c == '"' || c == '$' || c == '\\' ? std::string{'\\', c} : std::string{c};
    slots.emplace_back("[[@PREFIX@]]", quoted + '"');
  }
  slots.emplace_back("@PREFIX@", prefix.starts_with('~') ? prefix : installation.prefix().string());
  return slots;
}

std::string filled_in(std::string text, const Slots& values) {
  for (const auto& [slot, value] : values) {
    for (size_t at = 0; (at = text.find(slot, at)) != std::string::npos; at += value.size())
      text.replace(at, slot.size(), value);
  }
  return text;
}

ExitCode write_project(const NewDeviceArguments& arguments, const Installation& installation) {
  const std::string& name = arguments.name;

  check_name(name);
  const std::string program = shell_word(installation.command());
  const Slots values = slots_for(name, installation);
  fs::create_directory(name);
  for (const fs::path& source :
       fs::directory_iterator(installation.data / "template" / arguments.language)) {
    if (!fs::is_regular_file(source)) continue;
    auto file = fmt::output_file((name / source.filename()).string());
    file.print("{}", filled_in(read_file(source, 1), values));
    file.close();
  }
  const bool is_python = arguments.language == "python";
  fmt::print(
      "Wrote ./{0}; its README.md says how to add ops. Next:\n  cd {0}\n{1}  {2} run --device "
      "{3}\n",
      name, is_python ? "" : "  cmake -S . -B build && cmake --build build\n", program,
      is_python ? "device.py" : "build/lib" + name + ".so");
  return kConforms;
}

}  // namespace

Command new_device_command() {
  return make_command("new-device", "Write a working plugin project into ./NAME", write_project);
}

}  // namespace opconform
