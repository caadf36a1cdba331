#include "harness/modes/check/file_target.hpp"

#include <fmt/format.h>

#include "harness/files/npy.hpp"

namespace opconform {
namespace {

Tensor read_output(const std::string& file, DType wanted, const std::vector<DType>& stated) {
  const bool is_stated = std::ranges::count(stated, wanted) != 0;
  Tensor output = read_npy(file, wanted, is_stated ? std::vector{wanted} : std::vector<DType>{});
  const bool may_be_bits = is_saved_as_bits(wanted) && !is_float(output.dtype) &&
                           output.dtype != DType::boolean &&
                           bytes_of(output.dtype) == bytes_of(wanted);
  if (may_be_bits)
    throw InputError(fmt::format("{0}: is {1}; if these are the bits of {2}, give --dtype {2}",
                                 file, name_of(output.dtype), name_of(wanted)));
  return output;
}

}  // namespace

CallOutcome FileTarget::read_results(const PreparedCase& prepared) const {
  const Spec& spec = *prepared.test.subject.spec;
  const std::vector<Result>& wanted = prepared.calls.front().answer.results;
  if (files_.size() != wanted.size()) {
    std::vector<std::string> names;
    while (names.size() < wanted.size()) names.push_back(spec.output_name(names.size()));
    throw InputError(
        fmt::format("{} needs an --output for each of: {}", spec.name, fmt::join(names, ", ")));
  }
  CallOutcome outcome;
  for (size_t i = 0; i < wanted.size(); ++i) {
    const Tensor output = read_output(files_[i], wanted[i].dtype, stated_);
    outcome.results.emplace_back(
        ReturnedTensor{{.dtype = output.dtype, .shape = output.shape}, encode(output)});
  }
  return outcome;
}

std::vector<Execution> FileTarget::execute(const std::vector<const PreparedCase*>& cases) const {
  std::vector<Execution> executions(cases.size(), {.promises = {relaxations_}});
  for (size_t i = 0; i < cases.size(); ++i) executions[i].calls.push_back(read_results(*cases[i]));
  return executions;
}

}  // namespace opconform
