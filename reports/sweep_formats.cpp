#include <fmt/format.h>

#include "reports/html.hpp"
#include "reports/json_text.hpp"
#include "reports/sweep.hpp"
#include "text/plain_text.hpp"
#include "text/wording.hpp"

namespace opconform {
namespace {

Json json_of(const Sweep& sweep, const RunReport& run) {
  Json json = json_of_key(sweep, {{"attributes", sweep.attributes},
                                  {"build", sweep.build},
                                  {"sampled", sweep.is_sampled},
                                  {"exhaustive", !sweep.is_sampled && !run.shards && run.complete},
                                  {"inputs", sweep.counts.total()},
                                  {"counts", json_of(sweep.counts)},
                                  {"known_unverified", sweep.known_unverified},
                                  {"implementations", sweep.implementations},
                                  {"worst", nullptr},
                                  {"bound_used", figure(sweep.bound_used)},
                                  {"failures", Json::array()},
                                  {"specials", Json::array()},
                                  {"binades", Json::array()}});
  const SweptInput& worst = sweep.worst;
  if (sweep.worst_ulp > 0) {
    json["worst"] = {{"ulp", std::min(sweep.worst_ulp, 1e300)},
                     {"x", worst.x},
                     {"got", worst.got},
                     {"want", worst.want},
                     {"case", worst.case_id},
                     {"replay", worst.replay}};
  }
  for (const SweepFailure& failure : sweep.failures) {
    json["failures"].push_back({{"verdict", name_of(failure.verdict)},
                                {"kind", failure.kind},
                                {"inputs", failure.inputs},
                                {"message", failure.message},
                                {"case", failure.case_id},
                                {"replay", failure.replay},
                                {"block", failure.block}});
  }
  for (const auto& [input, verdict] : sweep.specials)
    json["specials"].push_back(
        {{"x", input.x}, {"got", input.got}, {"want", input.want}, {"verdict", name_of(verdict)}});
  for (const auto& [key, binade] : sweep.binades) {
    json["binades"].push_back({{"negative", key.first},
                               {"from", binade.worst.from},
                               {"to", binade.worst.to},
                               {"inputs", binade.inputs},
                               {"wrong", binade.wrong},
                               {"error", binade.worst.error},
                               {"bound", binade.worst.bound}});
  }
  return json;
}

std::string text_of(const Sweep& sweep) {
  std::string text =
      fmt::format("{}  {}  {}\n", single_line(sweep.device), sweep.text(), sweep.attributes) +
      labelled("inputs", sweep.counts.summary());
  const SweptInput& worst = sweep.worst;
  text +=
      labelled("worst error", sweep.worst_ulp == 0
                                  ? "none"
                                  : fmt::format("{:.4g} ULP at x = {}: got {}, want {}",
                                                sweep.worst_ulp, worst.x, worst.got, worst.want));
  if (sweep.bound_used > 0)
    text += labelled("bound used", fmt::format("{:.3g} times the strict one", sweep.bound_used));
  for (const SweepFailure& failure : sweep.failures) {
    text += labelled(name_of(failure.verdict),
                     fmt::format("{} in {}: {}", failure.kind, counted(failure.inputs, "input"),
                                 failure.message));
    if (failure.verdict != Verdict::known) text += labelled("replay", failure.replay);
  }
  return text + "\n";
}

}  // namespace

std::string to_text(const SweepReport& report) {
  std::string text;
  int64_t inputs = 0;
  for (const Sweep& sweep : report.sweeps) {
    text += text_of(sweep);
    inputs += sweep.counts.total();
  }
  const Conclusion conclusion = conclude(report);
  text += fmt::format("{}: {} in {}, {:.1f} s\n", upper(conclusion.word), counted(inputs, "input"),
                      counted(std::ssize(report.sweeps), "sweep"), report.run.seconds);
  for (const std::string& reason : conclusion.reasons) text += "  " + hanging(reason) + "\n";
  return printable(text);
}

Files sweep_files(const SweepReport& report) {
  const std::string json = json_document(
      "opconform-sweep", {{"run", one_line(json_of(report.run, conclude(report)))},
                          {"sweeps", json_lines(report.sweeps, [&](const Sweep& sweep) {
                             return json_of(sweep, report.run);
                           })}});
  return {{"sweep.json", json}, {"sweep.html", page_with(json)}};
}

}  // namespace opconform
