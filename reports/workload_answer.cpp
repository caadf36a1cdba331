#include "reports/workload_answer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "text/plain_text.hpp"
#include "text/wording.hpp"

namespace opconform {
namespace {

/// In the order of kCallStatusNames.
enum class CallStatus : uint8_t { verified, relaxed, known, failing, not_claimed, not_judged };

constexpr size_t kObstaclesShown = 8;
constexpr size_t kModulesShown = 3;
constexpr size_t kPartsShown = 6;

std::string status_name(CallStatus status) {
  return std::string(kCallStatusNames[static_cast<size_t>(status)]);
}

CallStatus status_in_one_mode(const CallResults& results) {
  const Counts& counts = results.counts;
  if (counts.failures() > 0) return CallStatus::failing;
  if (counts[Verdict::unsupported] > 0) return CallStatus::not_claimed;
  if (results.verified == 0 || counts[Verdict::error] > 0) return CallStatus::not_judged;
  if (counts[Verdict::known] > 0) return CallStatus::known;
  return counts[Verdict::relaxed] > 0 ? CallStatus::relaxed : CallStatus::verified;
}

/// One mode is enough to run a model, but a failure in any counts.
CallStatus status_in_all_modes(const std::vector<const CallResults*>& modes) {
  CallStatus best = CallStatus::not_judged;
  for (const CallResults* results : modes) {
    const CallStatus status = status_in_one_mode(*results);
    if (status == CallStatus::failing) return status;
    best = std::min(best, status);
  }
  return best;
}

std::string why_not_judged(const std::vector<const CallResults*>& modes) {
  Counts counts;
  for (const CallResults* results : modes) counts += results->counts;
  return counts.total() == 0 ? "none of its cases ran"
                             : "no case verified it (" + counts.summary() + ")";
}

void add_calls(const WorkloadCall& call, Amount& amount) {
  amount.calls += call.count;
  amount.arithmetic += static_cast<double>(call.count) * call.arithmetic;
}

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

std::vector<Obstacle> ranked(const std::map<std::pair<CallStatus, std::string>, Obstacle>& found,
                             const Amount& total) {
  std::multimap<std::pair<CallStatus, double>, Obstacle> by_rank;
  for (const auto& [key, obstacle] : found) {
    const double share =
        ratio(obstacle.amount.arithmetic, total.arithmetic) +
        ratio(static_cast<double>(obstacle.amount.calls), static_cast<double>(total.calls));
    by_rank.emplace(std::pair(key.first, -share), obstacle);
  }
  std::vector<Obstacle> obstacles;
  obstacles.reserve(by_rank.size());
  for (auto& entry : by_rank) obstacles.push_back(std::move(entry.second));
  return obstacles;
}

std::string first_few(const std::set<std::string>& names, size_t most) {
  std::vector<std::string> shown;
  for (const std::string& name : names) {
    if (shown.size() < most) shown.push_back(single_line(name));
  }
  return fmt::format("{}{}", fmt::join(shown, ", "),
                     names.size() > most ? fmt::format(" and {} more", names.size() - most) : "");
}

std::string with_spaces(std::string name) {
  std::ranges::replace(name, '_', ' ');
  return name;
}

std::string obstacle_text(const Obstacle& obstacle, const Amount& total) {
  const char* verb = obstacle.status == "failing"       ? "repair"
                     : obstacle.status == "not_claimed" ? "implement"
                                                        : "not judged";
  return labelled(
      verb, fmt::format("{}: {}, {} of the arithmetic, in {}{}", single_line(obstacle.subject),
                        counted(obstacle.amount.calls, "call"),
                        share_text(obstacle.amount.arithmetic, total.arithmetic),
                        modules_text(obstacle.modules),
                        obstacle.reason.empty() ? "" : "; " + single_line(obstacle.reason)));
}

std::string answer_text(const WorkloadReport& workload, const WorkloadAnswer& answer) {
  const Amount total = answer.total();
  std::string text = fmt::format("\n{} on {}: {}, {} of them distinct\n  {:<12} {:>7} {:>11}\n",
                                 single_line(workload.name), single_line(answer.device),
                                 counted(total.calls, "call"), grouped(std::ssize(workload.calls)),
                                 "", "calls", "arithmetic");
  for (const std::string_view status : kCallStatusNames) {
    const Amount& amount = answer.amounts.at(std::string(status));
    if (amount.calls == 0 && status != kCallStatusNames.front()) continue;
    text +=
        fmt::format("  {:<12} {:>7} {:>11}\n", with_spaces(std::string(status)),
                    share_text(static_cast<double>(amount.calls), static_cast<double>(total.calls)),
                    share_text(amount.arithmetic, total.arithmetic));
  }
  for (size_t i = 0; i < std::min(answer.next.size(), kObstaclesShown); ++i)
    text += obstacle_text(answer.next[i], total);
  if (answer.next.size() > kObstaclesShown)
    text += fmt::format("  The report has {} more.\n", answer.next.size() - kObstaclesShown);
  return text;
}

}  // namespace

Amount WorkloadAnswer::total() const {
  Amount sum;
  for (const auto& [status, amount] : amounts) {
    sum.calls += amount.calls;
    sum.arithmetic += amount.arithmetic;
  }
  return sum;
}

WorkloadAnswer answer_for(const Report& report, const WorkloadReport& workload,
                          const std::string& device) {
  std::map<std::string_view, std::vector<const CallResults*>> results;
  for (const Cell& cell : report.cells) {
    if (cell.device != device) continue;
    for (const auto& [id, own] : cell.calls) results[id].push_back(&own);
  }
  WorkloadAnswer answer{device};
  for (const std::string_view status : kCallStatusNames) answer.amounts[std::string(status)] = {};
  std::map<std::pair<CallStatus, std::string>, Obstacle> obstacles;
  std::map<const Obstacle*, int64_t> most_frequent;
  for (const WorkloadCall& call : workload.calls) {
    const std::vector<const CallResults*>& modes = results[call.case_id];
    const bool is_unclaimed = workload.unclaimed.at(device).contains(std::ssize(answer.statuses));
    const CallStatus status = is_unclaimed ? CallStatus::not_claimed : status_in_all_modes(modes);
    add_calls(call, answer.amounts[answer.statuses.emplace_back(status_name(status))]);
    if (status < CallStatus::failing) continue;

    const std::string subject =
        call.case_id.empty() ? call.source : call.op + " " + call.dtype + " " + call.direction;
    Obstacle& obstacle = obstacles[{status, subject}];
    if (call.count > most_frequent[&obstacle]) {
      most_frequent[&obstacle] = call.count;
      obstacle.case_id = call.case_id;
      obstacle.reason = status == CallStatus::not_judged && call.reason.empty()
                            ? why_not_judged(modes)
                            : call.reason;
    }
    obstacle.status = status_name(status);
    obstacle.subject = subject;
    obstacle.modules.insert(call.modules.begin(), call.modules.end());
    add_calls(call, obstacle.amount);
  }
  answer.next = ranked(obstacles, answer.total());
  return answer;
}

std::vector<WorkloadAnswer> answers_for(const Report& report, const WorkloadReport& workload) {
  std::vector<WorkloadAnswer> answers;
  for (const DeviceReport& device : report.devices) {
    if (workload.unclaimed.contains(device.name))
      answers.push_back(answer_for(report, workload, device.name));
  }
  return answers;
}

std::vector<Shortfall> shortfalls_of(const Report& report, const std::string& device) {
  std::vector<Shortfall> shortfalls;
  for (const WorkloadReport& workload : report.workloads) {
    if (!workload.unclaimed.contains(device)) continue;
    const WorkloadAnswer answer = answer_for(report, workload, device);
    for (const std::string status : {"not_claimed", "not_judged"}) {
      const auto first = std::ranges::find(answer.next, status, &Obstacle::status);
      const bool fails = status == "not_claimed";
      // Another shard may hold the cases that judge a call.
      if (first == answer.next.end() || (!fails && report.run.shards)) continue;
      shortfalls.push_back({workload.name, fails,
                            fmt::format("{} has {} {}, such as {}", single_line(workload.name),
                                        counted(answer.amounts.at(status).calls, "call"),
                                        with_spaces(status), single_line(first->subject))});
    }
  }
  return shortfalls;
}

std::string share_text(double part, double whole) {
  if (part <= 0) return "0%";
  const double percent = 100 * part / whole;
  return part >= whole    ? "100%"
         : percent > 99.9 ? ">99.9%"
         : percent < 0.1  ? "<0.1%"
                          : fmt::format("{:.1f}%", percent);
}

std::string modules_text(const std::set<std::string>& modules) {
  return modules.empty() ? "no module" : first_few(modules, kModulesShown);
}

std::string answers_text(const Report& report) {
  std::string text;
  std::set<std::string> in_parts;
  for (const WorkloadReport& workload : report.workloads) {
    for (const WorkloadAnswer& answer : answers_for(report, workload))
      text += answer_text(workload, answer);
    for (const WorkloadCall& call : workload.calls) {
      if (call.is_part) in_parts.insert(call.source);
    }
  }
  if (in_parts.empty() || text.empty()) return text;
  return text + "\nJudged as several ops each: " + first_few(in_parts, kPartsShown) + "\n";
}

}  // namespace opconform
