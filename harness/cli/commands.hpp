#pragma once

#include <memory>

#include "harness/cli/option_set.hpp"
#include "harness/device/installation.hpp"
#include "reports/conclusion.hpp"

namespace opconform {

/// A subcommand of the program, such as `run`.
struct Command {
  const char* name;
  const char* summary;
  std::function<void(OptionSet&)> declare;
  /// Throws InputError for bad input.
  std::function<ExitCode(const Installation&)> run;
};

/// `Arguments` holds the command's options, and has `declare(OptionSet&)` to fill them in.
template <class Arguments>
Command make_command(const char* name, const char* summary,
                     ExitCode (*run)(const Arguments&, const Installation&)) {
  const auto arguments = std::make_shared<Arguments>();
  return {
      name, summary, [arguments](OptionSet& options) { arguments->declare(options); },
      [arguments, run](const Installation& installation) { return run(*arguments, installation); }};
}

Command run_command();
Command trace_command();
Command list_command();
Command describe_command();
Command explain_command();
Command power_command();
Command sweep_command();
Command eval_command();
Command check_command();
Command new_device_command();
Command validate_command();
Command report_command();
Command diff_command();

}  // namespace opconform
