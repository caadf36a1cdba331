#pragma once

#include "harness/judge/bench.hpp"
#include "harness/session/plan.hpp"
#include "reports/conclusion.hpp"

/// Each command takes the whole parsed command line, and throws InputError for bad input.
namespace opconform {

struct Arguments {
  Installation installation;
  Conditions conditions;
  Selection selection;
  size_t jobs = 1;
  std::filesystem::path out;
  std::optional<Shard> shard;
  bool resume = false;
  std::vector<std::filesystem::path> requirement_files;

  /// The positional argument: what to list, an op, a case id or a name.
  std::string subject;
  bool json = false;
  std::filesystem::path save;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> attributes;
  Relaxations relaxations;
  std::string language = "cpp";
  std::vector<std::filesystem::path> paths;
  bool no_named = false;
  size_t generic_faults = 1000;
  uint64_t fault_seed = 0;
  size_t sound_seeds = 1;
};

ExitCode run_command(const Arguments& arguments);
ExitCode list_command(const Arguments& arguments);
ExitCode describe_command(const Arguments& arguments);
ExitCode explain_command(const Arguments& arguments);
ExitCode power_command(const Arguments& arguments);
ExitCode sweep_command(const Arguments& arguments);
ExitCode report_command(const Arguments& arguments);
ExitCode diff_command(const Arguments& arguments);
ExitCode eval_command(const Arguments& arguments);
ExitCode check_command(const Arguments& arguments);
ExitCode new_device_command(const Arguments& arguments);
ExitCode validate_command(const Arguments& arguments);

}  // namespace opconform
