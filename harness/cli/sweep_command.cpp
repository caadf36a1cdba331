#include <algorithm>

#include "harness/cli/commands.hpp"
#include "harness/cli/report_writer.hpp"
#include "harness/cli/shared_options.hpp"
#include "harness/cli/typed_values.hpp"
#include "harness/device/interruption.hpp"
#include "harness/modes/check/call_from_files.hpp"
#include "harness/modes/sweep/blocks.hpp"
#include "harness/modes/sweep/sweep.hpp"

namespace opconform {
namespace {

struct SweepArguments {
  Conditions conditions;
  Selection selection;
  std::string ops;
  std::vector<std::string> attributes;
  std::optional<Shard> shard;
  /// A block goes to its worker and back, and a core would idle at each handover.
  size_t jobs = core_count() * 3 / 2;
  std::filesystem::path out = kDefaultOut;

  void declare(OptionSet& options) {
    declare_specs(options, conditions.specs);
    options.positional("OP", "A unary op, or a glob or list of them", ops);
    declare_devices(options, conditions);
    declare_dtypes(options, "These dtypes (float32); 64-bit ones are sampled", selection.dtypes);
    declare_mode(options, selection);
    options.several("--attr", "K=JSON", "Attributes (each choice in turn, and else the defaults)",
                    attributes);
    declare_judging(options, conditions);
    declare_shard(options, shard);
    options.count("-j,--jobs", "How many blocks to run at once (three for every two cores)", jobs,
                  1, 4096);
    options.folder("--out", "Where to write sweep.json and sweep.html (opconform-report)", out);
  }
};

ExitCode sweep_and_report(const SweepArguments& arguments, const Installation& installation) {
  catch_interruptions();
  const RunContext context(installation, arguments.conditions);
  Selection selection = arguments.selection;
  selection.ops = listed_items("OP", arguments.ops);
  selection.direction = Direction::forward;
  const auto has_sweeps = [](const Plan& plan) {
    return std::ranges::any_of(plan.subjects(), can_sweep);
  };
  if (selection.dtypes.empty()) selection.dtypes = {DType::float32};
  const Plan plan(context.catalogue(), selection);
  if (std::ranges::any_of(selection.dtypes, is_complex))
    throw InputError("a sweep goes through the bit patterns of a real dtype, not a complex one");
  if (!has_sweeps(plan)) {
    if (!plan.subjects().empty() && plan.subjects().front().spec->op->is_random)
      throw InputError(plan.subjects().front().spec->name +
                       " is random, so it has no one right result to sweep; use `run`");
    selection.dtypes.clear();
    throw InputError(has_sweeps(Plan(context.catalogue(), selection))
                         ? arguments.ops + " does not take that dtype; choose one with --dtype"
                         : "only an elementwise op of one real input can be swept, and " +
                               arguments.ops + " is none");
  }

  SweepSettings settings{arguments.jobs, arguments.shard};
  if (!arguments.attributes.empty())
    settings.attributes = [&](const Spec& spec) {
      return read_attributes(spec, arguments.attributes);
    };
  OutputFolder folder(arguments.out, OutputFolder::Use::sweep);
  return publish(run_sweeps(context, plan, settings), folder);
}

}  // namespace

Command sweep_command() {
  return make_command(
      "sweep", "Try every bit pattern of a unary op's input: worst error, and error by magnitude",
      sweep_and_report);
}

}  // namespace opconform
