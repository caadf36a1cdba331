#include <fmt/format.h>

#include "reports/html.hpp"
#include "reports/sweep.hpp"
#include "text/plain_text.hpp"
#include "text/wording.hpp"

namespace opconform {
namespace {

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
  const std::string json = to_json(report);
  return {{"sweep.json", json}, {"sweep.html", page_with(json)}};
}

}  // namespace opconform
