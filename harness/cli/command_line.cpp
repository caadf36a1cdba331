#include "harness/cli/command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <span>

#include "harness/cli/typed_values.hpp"
#include "text/plain_text.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

/// As for make, -j may lack its number. The default, which is every core, then holds.
std::vector<const char*> without_bare_jobs(std::span<char*> words) {
  std::vector<const char*> kept;
  for (size_t i = 0; i < words.size(); ++i) {
    const bool has_number = i + 1 < words.size() && parse_number<double>(words[i + 1]);
    if (std::string_view(words[i]) != "-j" || has_number) kept.push_back(words[i]);
  }
  return kept;
}

/// How many of the words are ours. What follows a script is its own, even if it looks like an
/// option.
size_t own_words(std::span<char*> words) {
  if (words.size() < 2 || std::string_view(words[1]) != "trace") return words.size();
  const auto script =
      std::ranges::find_if(words, [](std::string_view word) { return word.ends_with(".py"); });
  return script == words.end() ? words.size() : script - words.begin() + 1;
}

}  // namespace

ExitCode run_command_line(int argc, char** argv) {
  const std::array commands{run_command(),        trace_command(),    list_command(),
                            describe_command(),   explain_command(),  power_command(),
                            sweep_command(),      eval_command(),     check_command(),
                            new_device_command(), validate_command(), report_command(),
                            diff_command()};
  CLI::App app("Checks the tensor ops of device plugins against a double-precision reference.",
               "opconform");
  app.set_version_flag("--version", "opconform " OPCONFORM_VERSION);
  app.require_subcommand(1);
  const std::span given(argv, argc);
  const size_t own = own_words(given);
  std::vector<std::string> names;
  for (const Command& command : commands) {
    OptionSet options(*app.add_subcommand(command.name, command.summary),
                      {given.begin() + own, given.end()});
    command.declare(options);
    names.emplace_back(command.name);
  }
  std::ranges::sort(names);
  if (argc > 1 && argv[1][0] != '-') parse_choice("command", argv[1], names);
  try {
    const auto words = without_bare_jobs(given.first(own));
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return static_cast<ExitCode>(app.exit(error));
    // The message quotes the arguments.
    app.exit(CLI::Error(error.get_name(), single_line(error.what()), error.get_exit_code()));
    return kBadInput;
  }
  const std::string chosen = app.get_subcommands().front()->get_name();
  return std::ranges::find_if(commands,
                              [&](const Command& command) { return chosen == command.name; })
      ->run(Installation::of_this_program());
}

}  // namespace opconform
