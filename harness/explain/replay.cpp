#include "harness/explain/replay.hpp"

#include <fmt/format.h>

#include "harness/input/text.hpp"

namespace opconform {
namespace {

constexpr int kTries = 3;

}  // namespace

std::string replay_command(const Bench& bench, const Device& device, const std::string& case_id,
                           Mode mode) {
  const Conditions& conditions = bench.conditions();
  std::vector<std::string> words{bench.installation().command(),
                                 "explain",
                                 case_id,
                                 "--device",
                                 device.choice().argument(bench.installation()),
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
  add(conditions.timeouts.call_seconds != Timeouts{}.call_seconds,
      {"--timeout", fmt::to_string(conditions.timeouts.call_seconds)});
  add(conditions.timeouts.compile_seconds != Timeouts{}.compile_seconds,
      {"--compile-timeout", fmt::to_string(conditions.timeouts.compile_seconds)});
  add(!conditions.launcher.empty(), {"--launcher", conditions.launcher});
  const bool is_path = conditions.python.find('/') != std::string::npos;
  add(!conditions.python.empty(),
      {"--python",
       is_path ? std::filesystem::absolute(conditions.python).string() : conditions.python});
  std::ranges::transform(words, words.begin(), shell_word);
  return fmt::format("{}", fmt::join(words, " "));
}

Replay replay(const Bench& bench, Device& device, const Job& job) {
  const Leniency leniency = bench.leniency(device, job.prepared->test.subject, job.mode);
  device.workers().retire();
  Replay result;
  const int tries = job.prepared->test.calls.front().copies > 1 ? 1 : kTries;
  while (result.tries < tries && result.judgement.verdict != Verdict::timeout) {
    Execution execution = std::move(execute(device, {job}, nullptr).front());
    Judgement judgement = judge(job, execution, leniency);
    const bool failed = is_failure(judgement.verdict);
    if (judgement.verdict == Verdict::skipped && result.tries > 0) break;
    if (result.failures == 0) {
      result.execution = std::move(execution);
      result.judgement = std::move(judgement);
    }
    ++result.tries;
    result.failures += failed ? 1 : 0;
  }
  return result;
}

std::string diagnosis_of(const Replay& replay) {
  if (replay.judgement.verdict == Verdict::skipped) return "not rerun: " + replay.judgement.reason;
  if (replay.failures == replay.tries) return "fails on its own in a fresh worker";
  if (replay.failures == 0)
    return "passes in a fresh worker: it needs the calls that came before it, or strikes rarely";
  return fmt::format(
      "fails in {} of {} tries from a fresh worker: it is intermittent, or needs an earlier call",
      replay.failures, replay.tries);
}

}  // namespace opconform
