#include "harness/pipeline/replay_command.hpp"

#include <fmt/format.h>

#include "harness/data/recorded_values.hpp"
#include "text/shell_word.hpp"

namespace opconform {

std::string replay_command(const RunContext& context, const Device& device,
                           const std::string& case_id, Mode mode) {
  const Conditions& conditions = context.conditions();
  std::vector<std::string> words{context.installation().command(),
                                 "explain",
                                 case_id,
                                 "--device",
                                 device.choice().argument(context.installation()),
                                 "--mode",
                                 name_of(mode),
                                 "--seed",
                                 std::to_string(conditions.seed)};
  const auto add = [&](bool matters, std::initializer_list<std::string> option) {
    if (matters) words.insert(words.end(), option);
  };
  add(conditions.strict, {"--strict"});
  add(conditions.no_known, {"--no-known"});
  for (const auto& file : conditions.known_files)
    add(true, {"--known", std::filesystem::absolute(file).lexically_normal()});
  for (const auto& folder : conditions.specs)
    add(true, {"--specs", std::filesystem::absolute(folder).lexically_normal()});
  const bool is_recorded = case_id.find(fmt::format("{}=", kRecordedPattern)) != std::string::npos;
  for (const auto& file : conditions.workloads)
    add(is_recorded, {"--workload", std::filesystem::absolute(file).lexically_normal()});
  add(conditions.timeouts.call_seconds != Timeouts{}.call_seconds,
      {"--timeout", fmt::to_string(conditions.timeouts.call_seconds)});
  add(conditions.timeouts.compile_seconds != Timeouts{}.compile_seconds,
      {"--compile-timeout", fmt::to_string(conditions.timeouts.compile_seconds)});
  add(!conditions.launcher.empty(), {"--launcher", conditions.launcher});
  const std::string python = interpreter(conditions.python);
  const bool is_path = python.find('/') != std::string::npos;
  add(!conditions.python.empty() || (is_path && device.choice().plugin.extension() == ".py"),
      {"--python", is_path ? std::filesystem::absolute(python).string() : python});
  std::ranges::transform(words, words.begin(), shell_word);
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace opconform
