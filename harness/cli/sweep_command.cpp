#include <algorithm>

#include "harness/cli/call_from_files.hpp"
#include "harness/cli/publication.hpp"
#include "harness/input/typed_values.hpp"
#include "harness/run/interruption.hpp"
#include "harness/sweep/blocks.hpp"
#include "harness/sweep/sweep.hpp"

namespace opconform {

ExitCode sweep_command(const Arguments& arguments) {
  catch_interruptions();
  const Bench bench(arguments.installation, arguments.conditions);
  Selection selection = arguments.selection;
  selection.ops = listed_items("OP", arguments.subject);
  selection.direction = Direction::forward;
  const auto has_sweeps = [](const Plan& plan) {
    return std::ranges::any_of(plan.subjects(),
                               [](const Subject& subject) { return can_sweep(*subject.spec); });
  };
  if (selection.dtypes.empty()) selection.dtypes = {DType::float32};
  const Plan plan(bench.catalogue(), selection);
  if (!has_sweeps(plan)) {
    selection.dtypes.clear();
    throw InputError(has_sweeps(Plan(bench.catalogue(), selection))
                         ? arguments.subject + " does not take that dtype; choose one with --dtype"
                         : "only an elementwise op of one input can be swept, and " +
                               arguments.subject + " is none");
  }

  SweepSettings settings{arguments.jobs, arguments.shard};
  if (!arguments.attributes.empty())
    settings.attributes = [&](const Spec& spec) {
      return read_attributes(spec, arguments.attributes);
    };
  OutputFolder folder(arguments.out, OutputFolder::Use::sweep);
  return publish(run_sweeps(bench, plan, settings), folder);
}

}  // namespace opconform
