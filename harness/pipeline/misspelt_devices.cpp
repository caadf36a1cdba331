#include "harness/pipeline/misspelt_devices.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/device/device_choice.hpp"
#include "text/glob.hpp"
#include "text/plain_text.hpp"
#include "text/strings.hpp"
#include "text/suggestion.hpp"

namespace opconform {

void warn_of_misspelt_devices(const std::string& where, const Patterns& entry,
                              std::vector<std::string> present) {
  const auto named = entry.find("device");
  if (named == entry.end()) return;
  for (std::string& name : present) name = split_once(name, ':').first;
  for (const DeviceChoice& choice : registered_devices(Installation::of_this_program()))
    present.push_back(choice.name);
  for (const std::string& pattern : named->second) {
    const std::string device = split_once(pattern, ':').first;
    const auto fits = [&](const std::string& name) {
      return name == device || matches_glob(device, name);
    };
    const auto nearest = suggestion_for(device, present);
    if (!nearest || std::ranges::any_of(present, fits)) continue;
    const std::string warning = fmt::format(
        R"({}: no device here is named "{}"; did you mean "{}"?)", where, device, *nearest);
    std::fputs((single_line(warning) + "\n").c_str(), stderr);
  }
}

}  // namespace opconform
