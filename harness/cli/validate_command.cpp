#include <fmt/format.h>

#include "harness/cli/commands.hpp"
#include "harness/cli/shared_options.hpp"
#include "harness/pipeline/requirements.hpp"
#include "harness/workload/workload.hpp"
#include "reports/reader.hpp"
#include "text/wording.hpp"

namespace opconform {
namespace {

struct ValidateArguments {
  Paths specs;
  Paths paths;

  void declare(OptionSet& options) {
    declare_specs(options, specs);
    options.paths("PATH", "Files, or folders of them", paths);
  }
};

enum Format : size_t { kKnown, kRequirements, kReport, kWorkload, kSpec };

/// A spec has no "format".
Format format_of(const JsonNode& root) {
  if (!root.is_object() || !(root.find("format") || root.find("entries"))) return kSpec;
  return static_cast<Format>(root.at("format").choice(
      "format",
      {"opconform-known", "opconform-require", "opconform-report", std::string(kWorkloadFormat)}));
}

ExitCode validate_files(const ValidateArguments& arguments, const Installation& installation) {
  std::array<std::vector<std::filesystem::path>, kSpec + 1> files;
  for (const std::filesystem::path& path : arguments.paths) {
    for (const std::filesystem::path& file : json_files_in(path))
      files[format_of(JsonNode::read(file, kLargestReportMebibytes))].push_back(file);
  }
  if (files == decltype(files){})
    throw InputError("these paths hold no spec and no known-failures file");

  std::vector<std::filesystem::path> specs = arguments.specs;
  specs.insert(specs.end(), files[kSpec].begin(), files[kSpec].end());
  const Catalogue catalogue(installation.specs(), specs);
  for (const Spec& spec : catalogue.specs()) check_generates_cases(spec);
  for (const auto& file : files[kKnown]) read_known_failures(file, catalogue);
  std::vector<Patterns> requirements;
  for (const auto& file : files[kRequirements]) read_requirements(file, catalogue, requirements);
  for (const auto& file : files[kReport]) read_report(file);
  for (const auto& file : files[kWorkload]) read_workload(file, catalogue);

  const auto count = [&](Format format, std::string_view noun) {
    return counted(std::ssize(files[format]), noun);
  };
  fmt::print("valid: {}, {}{}{}{}\n", count(kSpec, "spec"), count(kKnown, "known-failures file"),
             files[kRequirements].empty() ? "" : ", " + count(kRequirements, "requirements file"),
             files[kReport].empty() ? "" : ", " + count(kReport, "report"),
             files[kWorkload].empty() ? "" : ", " + count(kWorkload, "workload"));
  return kConforms;
}

}  // namespace

Command validate_command() {
  return make_command("validate",
                      "Check specs, known-failures files, requirements files, reports or workloads",
                      validate_files);
}

}  // namespace opconform
