#include <fmt/format.h>

#include "harness/cli/commands.hpp"
#include "harness/cli/shared_options.hpp"
#include "harness/modes/check/file_target.hpp"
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
  if (verdict == Verdict::fail && subject.dtype == DType::int16)
    fmt::print("  if the files hold the bits of bfloat16, give --dtype bfloat16\n");
  if (verdict == Verdict::relaxed)
    fmt::print("  {:<15} {}\n", "relaxed by", fmt::join(judgement.relaxations.names(), ", "));
  if (verdict == Verdict::unconstrained)
    fmt::print("  for these inputs the bound would accept all zeros, so it proves nothing\n");
  const Accuracy& accuracy = judgement.accuracy;
  if (accuracy.worst_ulp() > 0)
    fmt::print("  {:<15} {:.3g} ULP, {:.3g}% of the strict bound\n", "worst error",
               accuracy.worst_ulp(), 100 * accuracy.bound_used());
}

ExitCode check_files(const CheckArguments& arguments, const Installation& installation) {
  const Catalogue catalogue = load_catalogue(installation, arguments.specs);
  const PreparedCase prepared = prepare_from_files(catalogue.at(arguments.op), arguments.call);
  FileTarget files(arguments.outputs, arguments.call.dtypes, arguments.relaxations);
  files.detail = {.footprints = false, .listed = kDiscrepanciesShown};
  Verdict verdict = Verdict::error;
  run_prepared({&prepared, 1}, {&files}, [&](const CaseRun& run) {
    verdict = run.judgement().verdict;
    if (verdict == Verdict::error) throw std::runtime_error(run.judgement().reason);
    print_judgement(prepared.test.subject, run.judgement());
  });
  return is_failure(verdict) ? kFailed : conforms(verdict) ? kConforms : kNoVerdict;
}

}  // namespace

Command check_command() {
  return make_command("check", "Judge results that were computed elsewhere", check_files);
}

}  // namespace opconform
