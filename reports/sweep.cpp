#include "reports/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "reports/wording.hpp"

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

bool has_same_setup(const SweepReport& a, const SweepReport& b) {
  const auto setup = [](const RunReport& run) {
    return std::tuple(run.seed, run.strict, run.specs, run.known, run.opconform_version,
                      run.shards.value_or(Shards{}).count);
  };
  return setup(a.run) == setup(b.run) &&
         std::ranges::equal(a.sweeps, b.sweeps, [](const Sweep& x, const Sweep& y) {
           return CellKey(x) == y && x.attributes == y.attributes && x.build == y.build;
         });
}

}  // namespace

void Sweep::add(const Sweep& part) {
  counts += part.counts;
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
  }
  if (!report.run.complete) reasons.emplace_back("the sweep was cut short");
  if (report.sweeps.empty()) reasons.emplace_back("no device claims this op and dtype");
  return concluded(failed, std::move(reasons));
}

SweepReport merge_sweeps(const std::vector<std::pair<std::string, SweepReport>>& parts) {
  SweepReport sum = parts.front().second;
  Shards shards = sum.run.shards.value_or(Shards{1, {0}});
  for (const auto& [name, part] : std::span(parts).subspan(1)) {
    const std::set<int64_t> indices = part.run.shards.value_or(Shards{1, {0}}).indices;
    const bool repeats =
        std::ranges::any_of(indices, [&](int64_t index) { return shards.indices.contains(index); });
    if (!has_same_setup(sum, part)) {
      sum.run.problems.push_back(
          fmt::format("{} differs from {} in its ops, seed, specs, plugin build or number of "
                      "shards, and was left out",
                      name, parts.front().first));
    } else if (repeats) {
      sum.run.problems.push_back(name + " duplicates a shard, and was left out");
    } else {
      shards.indices.insert(indices.begin(), indices.end());
      sum.run.complete &= part.run.complete;
      sum.run.seconds += part.run.seconds;
      sum.run.problems.insert(sum.run.problems.end(), part.run.problems.begin(),
                              part.run.problems.end());
      for (size_t i = 0; i < sum.sweeps.size(); ++i) sum.sweeps[i].add(part.sweeps[i]);
    }
  }
  for (int64_t index = 0; index < shards.count; ++index) {
    if (!shards.indices.contains(index))
      sum.run.problems.push_back(fmt::format("shard {}/{} is missing", index, shards.count));
  }
  sum.run.shards =
      std::ssize(shards.indices) == shards.count ? std::nullopt : std::optional(shards);
  return sum;
}

}  // namespace opconform
