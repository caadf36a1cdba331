#include "harness/cli/publication.hpp"
#include "harness/run/interruption.hpp"
#include "harness/session/session.hpp"

namespace opconform {

ExitCode run_command(const Arguments& arguments) {
  catch_interruptions();
  const Bench bench(arguments.installation, arguments.conditions);
  const Plan plan(bench.catalogue(), arguments.selection);
  Publication publication(arguments, bench.catalogue());
  const Probing probing{bench, plan, arguments.jobs};
  return publication.publish(
      run_session(bench, plan, {arguments.jobs, arguments.shard, arguments.resume},
                  publication.folder()),
      &probing);
}

}  // namespace opconform
