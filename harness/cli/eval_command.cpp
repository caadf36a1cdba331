#include <fmt/format.h>

#include "harness/cli/call_from_files.hpp"
#include "harness/input/npy.hpp"
#include "harness/input/own_files.hpp"
#include "reports/plain_text.hpp"

namespace opconform {
namespace {

std::filesystem::path output_file(const Arguments& arguments, size_t result) {
  return arguments.out / fmt::format("{}.npy", result);
}

void check_output_file(const std::filesystem::path& file, const Arguments& arguments) {
  for (const std::string& input : arguments.inputs) {
    std::error_code absent;
    if (std::filesystem::equivalent(input, file, absent))
      throw InputError(
          fmt::format("{} would be replaced, but it is an input; choose another folder with --out",
                      single_line(file.string())));
  }
  check_replaceable(file);
}

}  // namespace

ExitCode eval_command(const Arguments& arguments) {
  const Catalogue catalogue = load_catalogue(arguments.installation, arguments.conditions.specs);
  const Spec& spec = catalogue.at(arguments.subject);
  const Answer answer = prepare_from_files(spec, arguments).answer;
  for (size_t i = 0; i < answer.results.size(); ++i)
    check_output_file(output_file(arguments, i), arguments);
  std::filesystem::create_directories(arguments.out);
  for (size_t i = 0; i < answer.results.size(); ++i) {
    const Result& result = answer.results[i];
    const std::filesystem::path file = output_file(arguments, i);
    write_npy(file, result);
    fmt::print("{}: {}, {} {}\n", single_line(file.string()), spec.output_name(i),
               name_of(result.dtype), describe(result.shape));
  }
  return kConforms;
}

}  // namespace opconform
