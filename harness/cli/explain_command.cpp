#include <fmt/format.h>

#include <fstream>

#include "harness/cli/commands.hpp"
#include "harness/cli/reproducer.hpp"
#include "harness/cli/shared_options.hpp"
#include "harness/files/own_files.hpp"
#include "harness/generate/from_id.hpp"
#include "harness/modes/explain/evidence.hpp"
#include "harness/modes/explain/explanation.hpp"
#include "harness/pipeline/replay_command.hpp"
#include "harness/workload/workload.hpp"
#include "text/plain_text.hpp"
#include "text/wording.hpp"

namespace opconform {
namespace {

struct ExplainArguments {
  Conditions conditions;
  Selection selection;
  std::string case_id;
  std::filesystem::path save;

  void declare(OptionSet& options) {
    declare_specs(options, conditions.specs);
    options.positional("CASE", "A case id", case_id);
    declare_devices(options, conditions);
    declare_mode(options, selection);
    declare_judging(options, conditions);
    declare_workloads(options, "Where the case's recorded tensors are", conditions.workloads);
    options.folder("--save", "Save the tensors as .npy, and a framework's reproduce.py", save);
  }
};

constexpr std::chrono::seconds kTimeToExplain{60};

std::string describe_replay(const Replay& replayed) {
  const Judgement& judgement = replayed.judgement;
  std::string text;
  const auto row = [&](std::string_view label, const std::string& value) {
    text += labelled(label, value);
  };
  for (const Failure& failure : judgement.failures) row(name_of(failure.kind), failure.message);
  for (const KnownFailure* entry : judgement.known) row("known", entry->explanation());
  row("reason", judgement.reason);
  row("relaxed by", fmt::format("{}", fmt::join(judgement.relaxations.names(), ", ")));
  row("implementation", judgement.implementation);
  row("plugin printed", replayed.execution.output);

  return text;
}

/// An earlier reproducer goes in any event, since the files that it loads have been replaced.
void save_reproducer(const RunContext& context, const Device& device, Mode mode,
                     const PreparedCase& prepared, const Explanation& explanation,
                     const std::filesystem::path& folder) {
  const std::optional<std::string> script =
      explanation.smallest ? reproducer(context, device, mode, *explanation.smallest,
                                        explanation.smallest_replay, "smallest")
                           : reproducer(context, device, mode, prepared, explanation.replay, "");
  const std::filesystem::path file = folder / kReproducerName;
  std::filesystem::remove(file);
  if (script && !(std::ofstream(file) << *script << std::flush))
    throw InputError("cannot write " + single_line(file.string()));
}

/// Empty if the device does not claim the case in this mode.
std::optional<Verdict> explain_on(const RunContext& context, Device& device,
                                  const PreparedCase& prepared, Mode mode,
                                  const std::filesystem::path& save) {
  const DeviceTarget target = context.target(device, prepared.test.subject, mode);
  if (!target.takes(prepared.test)) return std::nullopt;
  const Explanation explanation =
      explain(context.catalogue(), context.conditions().seed, target, prepared, std::nullopt,
              std::chrono::steady_clock::now() + kTimeToExplain);
  const Replay& replayed = explanation.replay;
  std::string text = fmt::format("{}  {}  {}  {}\n", name_of(replayed.judgement.verdict),
                                 device.name(), name_of(mode), prepared.test.id) +
                     describe_evidence(prepared, replayed.execution) + describe_replay(replayed);
  if (!save.empty()) save_evidence(prepared, replayed.execution, save);
  if (explanation.smallest) {
    const PreparedCase& smallest = *explanation.smallest;
    const Replay& again = explanation.smallest_replay;
    text +=
        "\n" + labelled("smallest case", explanation.smallest->test.id) +
        describe_evidence(smallest, again.execution) + describe_replay(again) +
        labelled("replay", replay_command(context, device, explanation.smallest->test.id, mode));
    if (!save.empty()) save_evidence(smallest, again.execution, save / "smallest");
  }
  if (!save.empty()) save_reproducer(context, device, mode, prepared, explanation, save);
  if (replayed.failures > 0) text += labelled("diagnosis", explanation.diagnosis());
  fmt::print("{}", printable(text));
  return replayed.judgement.verdict;
}

ExitCode explain_case(const ExplainArguments& arguments, const Installation& installation) {
  if (arguments.conditions.devices.size() != 1) throw InputError("explain takes one --device");
  const RunContext context(installation, arguments.conditions);
  for (const auto& file : arguments.conditions.workloads) read_workload(file, context.catalogue());
  const PreparedCase prepared =
      prepare(parse_case_id(context.catalogue(), arguments.case_id), arguments.conditions.seed);
  if (!arguments.save.empty()) {
    check_evidence_folder(*prepared.test.subject.spec, arguments.save);
    check_replaceable(arguments.save / kReproducerName);
  }
  Device& device = *context.devices().front();
  std::vector<Verdict> verdicts;
  for (const Mode mode : arguments.selection.modes()) {
    // The files of a mode that failed are the ones worth keeping.
    const bool keep_saved = std::ranges::any_of(verdicts, is_failure);
    if (const auto verdict =
            explain_on(context, device, prepared, mode, keep_saved ? "" : arguments.save))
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

}  // namespace

Command explain_command() {
  return make_command("explain", "Replay one case on one device, shrink it and diagnose it",
                      explain_case);
}

}  // namespace opconform
