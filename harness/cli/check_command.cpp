#include <fmt/format.h>

#include "harness/cli/commands.hpp"
#include "harness/cli/shared_options.hpp"
#include "harness/modes/check/check.hpp"
#include "text/wording.hpp"

namespace opconform {
namespace {

struct CheckArguments {
  Paths specs;
  std::string op;
  CallFiles call;
  std::vector<std::string> outputs;
  Relaxations relaxations;

  void declare(OptionSet& options) {
    declare_specs(options, specs);
    declare_call_files(options, op, call);
    options.several("--output", "F.npy", "The results, in spec order", outputs);
    options.each("--relaxation", "NAME,...", "Allow these relaxations",
                 [this](const std::string& list) {
                   relaxations = relaxations.with(parse_relaxations(list));
                 });
  }
};

constexpr size_t kDiscrepanciesShown = 10;

void print_judgement(const Subject& subject, const Judgement& judgement) {
  const Verdict verdict = judgement.verdict;
  fmt::print("{}  {}  {}\n", name_of(verdict), subject.spec->name, name_of(subject.dtype));
  for (const auto& [kind, text] : judgement.listed)
    fmt::print("  {:<15} {}\n", name_of(kind), text);
  if (judgement.discrepancies > std::ssize(judgement.listed))
    fmt::print("  {} in all\n", counted(judgement.discrepancies, "wrong element"));
  if (verdict == Verdict::fail && (subject.dtype == DType::int16 || subject.dtype == DType::uint16))
    fmt::print("  if the files hold the bits of bfloat16, give --dtype bfloat16\n");
  if (verdict == Verdict::relaxed)
    fmt::print("  {:<15} {}\n", "relaxed by", fmt::join(judgement.relaxations.names(), ", "));
  if (verdict == Verdict::unconstrained)
    fmt::print("  {}, so it proves nothing\n",
               subject.spec->op->is_random ? "a constant result would pass with so few draws"
                                           : "for these inputs the bound would accept all zeros");
  const Accuracy& accuracy = judgement.accuracy;
  if (accuracy.worst_ulp() > 0)
    fmt::print("  {:<15} {:.3g} ULP, {:.3g}% of the strict bound\n", "worst error",
               accuracy.worst_ulp(), 100 * accuracy.bound_used());
}

void print_sharpness(const StoredCall& call, double error) {
  const int64_t elements = Case{.subject = call.subject, .calls = {call.description}}.elements();
  if (call.subject.spec->op->is_random) {
    fmt::print("  {:<15} a chance that is off by {:.2g}\n", "would catch", std::min(error, 1.0));
    return;
  }
  const std::string caught = error == 0   ? "any error"
                             : error >= 1 ? "no relative error below 100%"
                             : error < 1e-4
                                 ? fmt::format("a relative error of {:.2g}", error)
                                 : fmt::format("a relative error of {:.2g}%", 100 * error);
  fmt::print("  {:<15} {}\n", "size", counted(elements, "input element"));
  fmt::print("  {:<15} {}\n", "would catch", caught);
}

ExitCode check_files(const CheckArguments& arguments, const Installation& installation) {
  const Catalogue catalogue = load_catalogue(installation, arguments.specs);
  const StoredCall call = read_call(catalogue.at(arguments.op), arguments.call);
  const CheckedCall checked =
      check_results(call, read_results(call, arguments.outputs, arguments.call.dtypes),
                    arguments.relaxations, kDiscrepanciesShown);
  const Verdict verdict = checked.judgement.verdict;
  print_judgement(call.subject, checked.judgement);
  if (conforms(verdict)) print_sharpness(call, checked.smallest_error_caught);
  return is_failure(verdict) ? kFailed : conforms(verdict) ? kConforms : kNoVerdict;
}

}  // namespace

Command check_command() {
  return make_command("check", "Judge results that were computed elsewhere", check_files);
}

}  // namespace opconform
