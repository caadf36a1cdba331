#include "reports/sweep.hpp"

#include <fmt/format.h>

#include "text/wording.hpp"

namespace opconform {

Conclusion conclude(const SweepReport& report) {
  std::vector<std::string> reasons = report.run.problems;
  bool failed = false;
  for (const Sweep& sweep : report.sweeps) {
    const Counts& counts = sweep.counts;
    const std::string name = sweep.device + " " + sweep.text();
    failed |= counts.failures() > 0;
    if (counts.failures() > 0)
      reasons.push_back(name + ": " + counted(counts.failures(), "input") + " failed");
    // The blocks need not hold these inputs, and may take another path through the kernel.
    for (const auto& [input, verdict] : sweep.specials) {
      if (!is_failure(verdict) || counts.failures() > 0) continue;
      failed = true;
      reasons.push_back(fmt::format("{}: on its own, {} gives {}, want {}", name, input.x,
                                    input.got, input.want));
    }
    const int64_t untried =
        counts[Verdict::skipped] + counts[Verdict::error] + counts[Verdict::unsupported];
    if (untried > 0)
      reasons.push_back(name + ": " + counted(untried, "input") + " could not be judged");
    const int64_t unverified = counts[Verdict::unconstrained] + sweep.known_unverified;
    if (2 * unverified > counts.total())
      reasons.push_back(fmt::format("{}: {} of {} are unconstrained, or known and unverified", name,
                                    grouped(unverified), counted(counts.total(), "input")));
  }
  if (!report.run.complete) reasons.emplace_back("the sweep was cut short");
  if (report.sweeps.empty())
    reasons.emplace_back("no device claims this op and dtype, in calls as long as a sweep's");
  return concluded(failed, std::move(reasons));
}

}  // namespace opconform
