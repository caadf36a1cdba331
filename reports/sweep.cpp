#include "reports/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "reports/merge.hpp"
#include "text/wording.hpp"

namespace opconform {
namespace {

void add_failure(const SweepFailure& failure, std::vector<SweepFailure>& failures) {
  const auto sort_of = [](const SweepFailure& one) {
    return std::tuple(one.verdict == Verdict::known, one.verdict, one.kind);
  };
  const auto place = std::ranges::lower_bound(failures, sort_of(failure), {}, sort_of);
  if (place == failures.end() || sort_of(*place) != sort_of(failure)) {
    failures.insert(place, failure);
    return;
  }
  const int64_t inputs = place->inputs + failure.inputs;
  if (failure.block < place->block) *place = failure;
  place->inputs = inputs;
}

Shards shards_of(const SweepReport& report) { return report.run.shards.value_or(Shards{1, {0}}); }

std::vector<std::string> differences_in_sweeps(const SweepReport& first, const SweepReport& later) {
  std::vector<std::string> differences = differences_between(first.run, later.run);
  if (first.run.known != later.run.known) differences.emplace_back("different known failures");
  if (shards_of(first).count != shards_of(later).count)
    differences.push_back(
        fmt::format("{} shards, not {}", shards_of(later).count, shards_of(first).count));
  const auto sweeps_alike = [](const Sweep& x, const Sweep& y) {
    return CellKey(x) == y && x.attributes == y.attributes;
  };
  if (!std::ranges::equal(first.sweeps, later.sweeps, sweeps_alike)) {
    differences.emplace_back("other devices, ops, dtypes or attributes");
  } else if (!std::ranges::equal(first.sweeps, later.sweeps, {}, &Sweep::build, &Sweep::build)) {
    differences.emplace_back("a different plugin build");
  }
  return differences;
}

/// The shards that an earlier merge lacked may come in this one.
std::vector<std::string> lasting_problems(const SweepReport& report) {
  std::vector<std::string> problems = report.run.problems;
  std::erase(problems, absence_text(shards_of(report)));
  return problems;
}

}  // namespace

void Sweep::add(const Sweep& part) {
  counts += part.counts;
  known_unverified += part.known_unverified;
  implementations.insert(part.implementations.begin(), part.implementations.end());
  if (std::tie(part.worst_ulp, part.worst.x) > std::tie(worst_ulp, worst.x)) {
    worst_ulp = part.worst_ulp;
    worst = part.worst;
  }
  bound_used = std::max(bound_used, part.bound_used);
  for (const SweepFailure& failure : part.failures) add_failure(failure, failures);
  if (specials.empty()) specials = part.specials;
  for (const auto& [key, more] : part.binades) {
    Binade& binade = binades.try_emplace(key, Binade{.worst = more.worst}).first->second;
    binade.inputs += more.inputs;
    binade.wrong += more.wrong;
    if (more.worst.is_graver_than(binade.worst)) binade.worst = more.worst;
  }
}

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

SweepReport merge_sweeps(const std::vector<std::pair<std::string, SweepReport>>& parts) {
  SweepReport sum = parts.front().second;
  sum.run.problems = lasting_problems(sum);
  Shards shards = shards_of(sum);
  for (const auto& [name, part] : std::span(parts).subspan(1)) {
    const std::set<int64_t> indices = shards_of(part).indices;
    const bool repeats =
        std::ranges::any_of(indices, [&](int64_t index) { return shards.indices.contains(index); });
    if (const auto differences = differences_in_sweeps(sum, part); !differences.empty()) {
      sum.run.problems.push_back(fmt::format("{} does not fit {}, and was left out: {}", name,
                                             parts.front().first, fmt::join(differences, "; ")));
    } else if (repeats) {
      sum.run.problems.push_back(name + " duplicates a shard, and was left out");
    } else {
      shards.indices.insert(indices.begin(), indices.end());
      sum.run.complete &= part.run.complete;
      sum.run.seconds += part.run.seconds;
      std::ranges::move(lasting_problems(part), std::back_inserter(sum.run.problems));
      for (size_t i = 0; i < sum.sweeps.size(); ++i) sum.sweeps[i].add(part.sweeps[i]);
    }
  }
  sum.run.shards.reset();
  if (std::ssize(shards.indices) < shards.count) {
    sum.run.problems.push_back(absence_text(shards));
    sum.run.shards = shards;
  }
  return sum;
}

}  // namespace opconform
