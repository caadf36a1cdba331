#include <fmt/format.h>

#include "harness/cli/commands.hpp"
#include "reports/wording.hpp"

namespace opconform {

ExitCode validate_command(const Arguments& arguments) {
  std::vector<std::filesystem::path> specs;
  std::vector<std::filesystem::path> known_files;
  for (const std::filesystem::path& path : arguments.paths) {
    for (const std::filesystem::path& file : json_files_in(path))
      (is_known_failures(JsonNode::read(file)) ? known_files : specs).push_back(file);
  }
  if (specs.empty() && known_files.empty())
    throw InputError("these paths hold no spec and no known-failures file");
  std::vector<std::filesystem::path> all_specs = arguments.conditions.specs;
  all_specs.insert(all_specs.end(), specs.begin(), specs.end());
  const Catalogue catalogue(arguments.installation.specs(), all_specs);
  for (const Spec& spec : catalogue.specs()) check_generates_cases(spec);
  for (const std::filesystem::path& file : known_files) read_known_failures(file, catalogue);
  fmt::print("valid: {}, {}\n", counted(std::ssize(specs), "spec"),
             counted(std::ssize(known_files), "known-failures file"));
  return kConforms;
}

}  // namespace opconform
