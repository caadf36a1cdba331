#include <fmt/format.h>

#include "harness/cli/commands.hpp"
#include "harness/cli/shared_options.hpp"
#include "harness/files/npy.hpp"
#include "harness/files/own_files.hpp"
#include "harness/files/tensor_files.hpp"
#include "harness/modes/check/call_from_files.hpp"
#include "text/plain_text.hpp"

namespace opconform {
namespace {

struct EvalArguments {
  Paths specs;
  std::string op;
  CallFiles call;
  std::filesystem::path out;

  void declare(OptionSet& options) {
    declare_specs(options, specs);
    declare_call_files(options, op, call);
    options.folder("--out", "Where to write 0.npy, 1.npy, ...", out);
    options.require("--out");
  }
};

std::filesystem::path output_file(const EvalArguments& arguments, size_t result) {
  return arguments.out / fmt::format("{}.npy", result);
}

void check_output_file(const std::filesystem::path& file, const EvalArguments& arguments) {
  for (const std::string& input : arguments.call.inputs) {
    std::error_code absent;
    if (std::filesystem::equivalent(file_of_tensor(input), file, absent))
      throw InputError(
          fmt::format("{} would be replaced, but it is an input; choose another folder with --out",
                      single_line(file.string())));
  }
  check_replaceable(file);
}

ExitCode write_answer(const EvalArguments& arguments, const Installation& installation) {
  const Catalogue catalogue = load_catalogue(installation, arguments.specs);
  const Spec& spec = catalogue.at(arguments.op);
  if (spec.op->is_random)
    throw InputError(spec.name +
                     " is random, so it has no one right result; `check` judges a result of yours");
  const Answer answer =
      std::move(prepare_stored(read_call(spec, arguments.call)).calls.front().answer);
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

}  // namespace

Command eval_command() {
  return make_command("eval", "Compute the reference's outputs for inputs in files", write_answer);
}

}  // namespace opconform
