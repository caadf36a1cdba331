#include <fmt/format.h>

#include "harness/cli/call_from_files.hpp"
#include "harness/input/npy.hpp"
#include "reports/plain_text.hpp"

namespace opconform {

ExitCode eval_command(const Arguments& arguments) {
  const Catalogue catalogue = load_catalogue(arguments.installation, arguments.conditions.specs);
  const Spec& spec = catalogue.at(arguments.subject);
  const Answer answer = prepare_from_files(spec, arguments).answer;
  std::filesystem::create_directories(arguments.out);
  for (size_t i = 0; i < answer.results.size(); ++i) {
    const Result& result = answer.results[i];
    const std::filesystem::path file = arguments.out / fmt::format("{}.npy", i);
    write_npy(file, result);
    fmt::print("{}: {}, {} {}\n", single_line(file.string()), spec.output_name(i),
               name_of(result.dtype), describe(result.shape));
  }
  return kConforms;
}

}  // namespace opconform
