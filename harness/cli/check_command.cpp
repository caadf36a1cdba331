#include <fmt/format.h>

#include "harness/cli/call_from_files.hpp"
#include "harness/input/npy.hpp"
#include "harness/judge/accuracy.hpp"
#include "harness/judge/relaxing.hpp"
#include "harness/run/request.hpp"
#include "reports/wording.hpp"

namespace opconform {
namespace {

constexpr size_t kDiscrepanciesShown = 10;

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

/// The files, as if a device had returned them.
wire::Reply reply_from_files(const Spec& spec, const Arguments& arguments, const Answer& answer) {
  if (arguments.outputs.size() != answer.results.size()) {
    std::vector<std::string> names;
    while (names.size() < answer.results.size()) names.push_back(spec.output_name(names.size()));
    throw InputError(
        fmt::format("{} needs an --output for each of: {}", spec.name, fmt::join(names, ", ")));
  }
  wire::Reply reply;
  for (size_t i = 0; i < answer.results.size(); ++i) {
    const Tensor output =
        read_output(arguments.outputs[i], answer.results[i].dtype, arguments.selection.dtypes);
    reply.results.emplace_back(
        wire::Returned{{abi_dtype(output.dtype), output.shape}, encode(output)});
  }
  return reply;
}

}  // namespace

ExitCode check_command(const Arguments& arguments) {
  const Catalogue catalogue = load_catalogue(arguments.installation, arguments.conditions.specs);
  const Spec& spec = catalogue.at(arguments.subject);
  const PreparedCall prepared = prepare_from_files(spec, arguments);
  const Subject subject{&spec, spec.cell_of(prepared.call), Direction::forward};
  const wire::Reply reply = reply_from_files(spec, arguments, prepared.answer);
  const Attempt attempt(subject, prepared, reply);

  const Relaxed outcome =
      relax(attempt, compare(attempt, prepared.answer, {}), arguments.relaxations);
  const Verdict verdict = !outcome.remaining.empty() ? Verdict::fail
                          : !outcome.constrains      ? Verdict::unconstrained
                          : outcome.needed.empty()   ? Verdict::pass
                                                     : Verdict::relaxed;
  fmt::print("{}  {}  {}\n", name_of(verdict), spec.name, name_of(subject.dtype));
  for (size_t i = 0; i < std::min(outcome.remaining.size(), kDiscrepanciesShown); ++i) {
    fmt::print("  {:<15} {}\n", name_of(outcome.remaining[i].kind),
               describe(outcome.remaining[i], attempt));
  }
  if (outcome.remaining.size() > kDiscrepanciesShown)
    fmt::print("  {} in all\n", counted(std::ssize(outcome.remaining), "wrong element"));
  if (verdict == Verdict::fail && subject.dtype == DType::int16)
    fmt::print("  if the files hold the bits of bfloat16, give --dtype bfloat16\n");
  if (verdict == Verdict::relaxed)
    fmt::print("  {:<15} {}\n", "relaxed by", fmt::join(outcome.needed.names(), ", "));
  if (verdict == Verdict::unconstrained)
    fmt::print("  for these inputs the bound would accept all zeros, so it proves nothing\n");
  Accuracy accuracy;
  accuracy.measure(attempt, outcome.freed);
  if (accuracy.worst_ulp() > 0)
    fmt::print("  {:<15} {:.3g} ULP, {:.3g}% of the strict bound\n", "worst error",
               accuracy.worst_ulp(), 100 * accuracy.bound_used());
  return verdict == Verdict::fail ? kFailed : conforms(verdict) ? kConforms : kNoVerdict;
}

}  // namespace opconform
