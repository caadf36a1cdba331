#include <fmt/format.h>

#include "harness/cli/call_from_files.hpp"
#include "harness/input/npy.hpp"
#include "harness/spec/names.hpp"
#include "reference/evaluate.hpp"

namespace opconform {

ExitCode eval_command(const Arguments& arguments) {
  const Catalogue catalogue = load_catalogue(arguments.installation, arguments.conditions.specs);
  const Spec& spec = catalogue.at(arguments.subject);
  const Call call = call_from_files(spec, arguments);
  Answer answer;
  try {
    for (TensorType& output : spec.op->infer(call)) {
      std::ranges::replace(output.shape, kDataDependent, 1);
      check_shape_limits(output.shape);
    }
    answer = evaluate(*spec.op, call, spec.precision(call.input(spec.cell_input).dtype));
  } catch (const InvalidCall& refusal) {
    throw InputError(fmt::format("{}: {}", spec.name, refusal.what()));
  }
  std::filesystem::create_directories(arguments.out);
  for (size_t i = 0; i < answer.results.size(); ++i) {
    const Result& result = answer.results[i];
    const std::filesystem::path file = arguments.out / fmt::format("{}.npy", i);
    write_npy(file, result);
    fmt::print("{}: {}, {} {}\n", file.string(), spec.outputs[i], name_of(result.dtype),
               describe(result.shape));
  }
  return kConforms;
}

}  // namespace opconform
