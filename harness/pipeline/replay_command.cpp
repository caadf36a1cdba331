#include "harness/pipeline/replay_command.hpp"

#include <fmt/format.h>

#include "harness/data/recorded_values.hpp"
#include "text/shell_word.hpp"

namespace opconform {
namespace {

bool is_python(const Device& device) { return device.choice().plugin.extension() == ".py"; }

/// Ends the command with the options that can change a verdict.
std::string with_conditions(std::vector<std::string> words, const Conditions& conditions,
                            bool is_recorded, bool runs_python) {
  words.insert(words.end(), {"--seed", std::to_string(conditions.seed)});
  const auto add = [&](bool matters, std::initializer_list<std::string> option) {
    if (matters) words.insert(words.end(), option);
  };
  add(conditions.strict, {"--strict"});
  add(conditions.no_known, {"--no-known"});
  for (const auto& file : conditions.known_files)
    add(true, {"--known", std::filesystem::absolute(file).lexically_normal()});
  for (const auto& folder : conditions.specs)
    add(true, {"--specs", std::filesystem::absolute(folder).lexically_normal()});
  for (const auto& file : conditions.workloads)
    add(is_recorded, {"--workload", std::filesystem::absolute(file).lexically_normal()});
  add(conditions.timeouts.call_seconds != Timeouts{}.call_seconds,
      {"--timeout", fmt::to_string(conditions.timeouts.call_seconds)});
  add(conditions.timeouts.compile_seconds != Timeouts{}.compile_seconds,
      {"--compile-timeout", fmt::to_string(conditions.timeouts.compile_seconds)});
  add(!conditions.launcher.empty(), {"--launcher", conditions.launcher});
  const std::string python = interpreter(conditions.python);
  const bool is_path = python.find('/') != std::string::npos;
  add(!conditions.python.empty() || (is_path && runs_python),
      {"--python", is_path ? std::filesystem::absolute(python).string() : python});
  std::ranges::transform(words, words.begin(), shell_word);
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace

std::string replay_command(const RunContext& context, const Device& device,
                           const std::string& case_id, Mode mode) {
  const bool is_recorded = case_id.find(fmt::format("{}=", kRecordedPattern)) != std::string::npos;
  return with_conditions(
      {context.installation().command(), "explain", case_id, "--device",
       device.choice().argument(context.installation()), "--mode", name_of(mode)},
      context.conditions(), is_recorded, is_python(device));
}

std::string same_cases_command(const RunContext& context, const RunReport& run,
                               const std::filesystem::path& out) {
  const std::filesystem::path folder = std::filesystem::absolute(out).lexically_normal();
  std::vector<std::string> words{context.installation().command(),
                                 "run",
                                 "--same-cases",
                                 folder,
                                 "--out",
                                 folder / "again",
                                 "--tier",
                                 run.tier};
  for (const auto& [option, values] : run.selection) {
    if (option != "budget")
      words.insert(words.end(), {"--" + option, fmt::to_string(fmt::join(values, ","))});
  }
  bool runs_python = false;
  for (const auto& device : context.devices()) {
    if (!device->is_available()) continue;
    words.insert(words.end(), {"--device", device->choice().argument(context.installation())});
    runs_python |= is_python(*device);
  }
  return with_conditions(std::move(words), context.conditions(), false, runs_python);
}

}  // namespace opconform
