#include <fmt/format.h>

#include "harness/cases/case_id.hpp"
#include "harness/cli/commands.hpp"
#include "harness/explain/evidence.hpp"
#include "harness/explain/explanation.hpp"
#include "harness/input/own_files.hpp"
#include "reports/glob.hpp"
#include "reports/plain_text.hpp"
#include "reports/wording.hpp"

namespace opconform {
namespace {

constexpr std::chrono::seconds kTimeToExplain{60};

std::string describe_outcome(const Replay& outcome) {
  const Judgement& judgement = outcome.judgement;
  std::string text;
  const auto row = [&](std::string_view label, const std::string& value) {
    text += labelled(label, value);
  };
  for (const Failure& failure : judgement.failures) row(name_of(failure.kind), failure.message);
  for (const KnownFailure* entry : judgement.known) row("known", entry->reason());
  row("reason", judgement.reason);
  row("relaxed by", fmt::format("{}", fmt::join(judgement.relaxations.names(), ", ")));
  row("implementation", judgement.implementation);
  row("plugin printed", outcome.execution.output);

  return text;
}

/// Whether save_evidence may use this name, for the case or for one that it shrinks to.
bool names_evidence(const Spec& spec, const std::string& name) {
  const auto fits = [&](std::string_view prefix, const std::string& tensor) {
    return matches_glob(fmt::format("{}{}?(_+([0-9])).npy", prefix, glob_for(tensor)), name);
  };
  return std::ranges::any_of(spec.inputs,
                             [&](const InputSpec& input) {
                               return fits("?(expected_grad_|actual_grad_)", input.name);
                             }) ||
         std::ranges::any_of(spec.outputs, [&](const std::string& output) {
           return fits("@(expected_|actual_|cotangent_)", output);
         });
}

void check_save_folder(const Spec& spec, const std::filesystem::path& folder, int depth = 0) {
  if (!exists(symlink_status(folder))) return;
  if (!is_directory(folder) || (depth > 0 && is_symlink(folder)))
    throw InputError(
        fmt::format("--save needs a folder at {}; move what is there, or choose another",
                    single_line(folder.string())));
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder)) {
    const std::string name = path.filename();
    if (names_evidence(spec, name)) check_replaceable(path);
    if ((depth == 0 && name == "smallest") || (depth < 2 && matches_glob("call_+([0-9])", name)))
      check_save_folder(spec, path, depth + 1);
  }
}

/// Empty if the device does not claim the case in this mode.
std::optional<Verdict> explain_on(const Bench& bench, Device& device, const PreparedCase& prepared,
                                  Mode mode, const std::filesystem::path& save) {
  const Job job{&prepared,
                claim_for(device.claims_covering(prepared.test.subject, mode), prepared.test),
                mode};
  if (job.claim == nullptr) return std::nullopt;
  const Explanation explanation =
      explain(bench, device, job, std::nullopt, std::chrono::steady_clock::now() + kTimeToExplain);
  const Replay& outcome = explanation.replay;
  std::string text = fmt::format("{}  {}  {}  {}\n", name_of(outcome.judgement.verdict),
                                 device.name(), name_of(mode), prepared.test.id) +
                     describe_evidence(job, outcome.execution) + describe_outcome(outcome);
  if (!save.empty()) save_evidence(job, outcome.execution, save);
  if (explanation.smallest) {
    const Job smallest{&*explanation.smallest, job.claim, mode};
    const Replay& again = explanation.smallest_replay;
    text += "\n" + labelled("smallest case", explanation.smallest->test.id) +
            describe_evidence(smallest, again.execution) + describe_outcome(again) +
            labelled("replay", replay_command(bench, device, explanation.smallest->test.id, mode));
    if (!save.empty()) save_evidence(smallest, again.execution, save / "smallest");
  }
  if (outcome.failures > 0) text += labelled("diagnosis", explanation.diagnosis());
  fmt::print("{}", printable(text));
  return outcome.judgement.verdict;
}

}  // namespace

ExitCode explain_command(const Arguments& arguments) {
  if (arguments.conditions.devices.size() != 1) throw InputError("explain takes one --device");
  const Bench bench(arguments.installation, arguments.conditions);
  const PreparedCase prepared =
      prepare(parse_case_id(bench.catalogue(), arguments.subject), arguments.conditions.seed);
  if (!arguments.save.empty()) check_save_folder(*prepared.test.subject.spec, arguments.save);
  Device& device = *bench.devices().front();
  std::vector<Verdict> verdicts;
  for (const Mode mode : arguments.selection.modes()) {
    // The files of a mode that failed are the ones worth keeping.
    const bool keep_saved = std::ranges::any_of(verdicts, is_failure);
    if (const auto verdict =
            explain_on(bench, device, prepared, mode, keep_saved ? "" : arguments.save))
      verdicts.push_back(*verdict);
  }
  if (verdicts.empty()) {
    fmt::print(stderr, "{}\n",
               printable(device.name() +
                         (device.is_available()
                              ? " does not claim this case"
                              : " is unavailable: " + hanging(device.description().message))));
    return kNoVerdict;
  }
  if (!arguments.save.empty()) fmt::print("Saved to {}\n", single_line(arguments.save.string()));
  return std::ranges::any_of(verdicts, is_failure) ? kFailed
         : std::ranges::all_of(verdicts, conforms) ? kConforms
                                                   : kNoVerdict;
}

}  // namespace opconform
