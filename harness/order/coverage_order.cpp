#include "harness/order/coverage_order.hpp"

#include <algorithm>
#include <utility>

#include "harness/case/graph_case.hpp"
#include "harness/order/traits.hpp"

namespace opconform {
namespace {

/// A case that has a trait need not show a bug that depends on it, so a second one is worth having.
constexpr float kWorthAfterACase = 0.25;
/// Subnormal floats are slow.
constexpr float kLeastWorth = 1e-20;
/// A case this close to the best is taken, which saves most of the search.
constexpr double kGoodEnough = 0.9;
constexpr int64_t kElementsPerBackwardElement = 2;

void add_effort(const Case& test, CaseProfiles::Profile& profile) {
  std::set<uint64_t> compilations;
  for (const CallCase& call : test.calls) {
    const uint64_t compilation = compilation_of(test, call);
    if (compilations.empty()) profile.compilation = compilation;
    compilations.insert(compilation);
    const int64_t elements = test.invalid ? 0 : cost_of(*test.subject.spec, call) * call.copies;
    const bool is_backward = test.subject.direction == Direction::backward;
    profile.effort +=
        {1, static_cast<double>(elements * (is_backward ? kElementsPerBackwardElement : 1)), 0};
  }
  // Op by op, each step is a call. A compiler's time grows with the steps too.
  if (test.graph) profile.effort.calls *= static_cast<double>(test.graph->in_run(0).calls.size());
  profile.effort.compilations = static_cast<double>(compilations.size());
}

}  // namespace

CaseProfiles::CaseProfiles(const std::vector<Case>& all) {
  for (const Case& test : all) add(test);
}

void CaseProfiles::add(const Case& test) {
  Profile& profile = cases.emplace_back();
  profile.can_open = can_open_cell(test);
  profile.is_example = is_users_example(test);
  add_effort(test, profile);
  std::vector<Trait> traits;
  add_traits(test, traits);
  profile.traits.reserve(traits.size());
  for (const Trait& trait : traits) {
    const auto [place, is_new] =
        seen_.try_emplace(trait.key, SeenTrait{static_cast<uint32_t>(weights.size())});
    if (is_new) weights.push_back(trait.weight);
    if (std::exchange(place->second.cases_then, cases.size()) != cases.size())
      profile.traits.push_back(place->second.index);
  }
}

CoverageOrder::CoverageOrder(const CaseProfiles& profiles, const std::vector<size_t>& waiting,
                             const std::vector<size_t>& done)
    : profiles_(profiles), is_waiting_(profiles.cases.size()), worth_(profiles.weights) {
  for (const size_t index : waiting) {
    const CaseProfiles::Profile& profile = profiles.cases[index];
    is_waiting_[index] = true;
    by_compilation_.emplace(profile.compilation, index);
    left_ += profile.effort;
    examples_left_ += profile.is_example ? 1 : 0;
  }
  for (const size_t index : done) cover(index);
}

std::optional<CoverageOrder::Pick> CoverageOrder::opening() {
  std::optional<size_t> best;
  std::pair<bool, double> best_rank;
  for (size_t index = 0; index < is_waiting_.size(); ++index) {
    if (!is_waiting_[index]) continue;
    const CaseProfiles::Profile& profile = profiles_.cases[index];
    const std::pair rank(profile.can_open, gain_of(index) / Prices().of(profile.effort));
    if (best && rank <= best_rank) continue;
    best = index;
    best_rank = rank;
  }
  return best ? std::optional(take(*best)) : std::nullopt;
}

std::optional<CoverageOrder::Pick> CoverageOrder::next(const Prices& prices, double most_seconds) {
  if (!ranked_by_ || !ranked_by_->is_in_proportion_to(prices)) rank_all(prices);
  std::optional<size_t> best = best_of_ranking(prices, most_seconds);
  if (!best) return std::nullopt;
  if (last_compilation_) {
    // The ranking has these at their full cost.
    const auto score = [&](size_t index) { return gain_of(index) / prices.of(effort_of(index)); };
    double best_score = score(*best);
    const auto [first, end] = by_compilation_.equal_range(*last_compilation_);
    for (auto one = first; one != end; ++one) {
      const double own = is_waiting_[one->second] ? score(one->second) : 0;
      if (own <= best_score || prices.of(effort_of(one->second)) > most_seconds) continue;
      best = one->second;
      best_score = own;
    }
  }
  return take(*best);
}

std::optional<CoverageOrder::Pick> CoverageOrder::next_in_list() {
  while (first_waiting_ < is_waiting_.size() && !is_waiting_[first_waiting_]) ++first_waiting_;
  return first_waiting_ < is_waiting_.size() ? std::optional(take(first_waiting_)) : std::nullopt;
}

Effort CoverageOrder::effort_of(size_t index) const {
  Effort effort = profiles_.cases[index].effort;
  if (profiles_.cases[index].compilation == last_compilation_) --effort.compilations;
  return effort;
}

double CoverageOrder::gain_of(size_t index) const {
  double gain = 0;
  for (const uint32_t trait : profiles_.cases[index].traits) gain += worth_[trait];
  return gain;
}

void CoverageOrder::rank_all(const Prices& prices) {
  std::vector<std::pair<double, size_t>> scores;
  for (size_t index = 0; index < is_waiting_.size(); ++index) {
    if (is_waiting_[index])
      scores.emplace_back(gain_of(index) / prices.of(profiles_.cases[index].effort), index);
  }
  ranking_ = decltype(ranking_)({}, std::move(scores));
  ranked_by_ = prices;
}

/// The case stays in the ranking, since another may be taken instead.
std::optional<size_t> CoverageOrder::best_of_ranking(const Prices& prices, double most_seconds) {
  while (!ranking_.empty()) {
    const size_t index = ranking_.top().second;
    ranking_.pop();
    if (!is_waiting_[index]) continue;
    const Effort& effort = profiles_.cases[index].effort;
    if (prices.of(effort) > most_seconds) {
      remove(index);
      continue;
    }
    const double score = gain_of(index) / ranked_by_->of(effort);
    const bool is_best = ranking_.empty() || score >= kGoodEnough * ranking_.top().first;
    ranking_.emplace(score, index);
    if (is_best) return index;
  }
  return std::nullopt;
}

void CoverageOrder::cover(size_t index) {
  for (const uint32_t trait : profiles_.cases[index].traits)
    worth_[trait] = std::max(worth_[trait] * kWorthAfterACase, kLeastWorth);
}

void CoverageOrder::remove(size_t index) {
  const CaseProfiles::Profile& profile = profiles_.cases[index];
  is_waiting_[index] = false;
  left_ += {-profile.effort.calls, -profile.effort.elements, -profile.effort.compilations};
  examples_left_ -= profile.is_example ? 1 : 0;
}

CoverageOrder::Pick CoverageOrder::take(size_t index) {
  const Pick pick{index, effort_of(index)};
  remove(index);
  cover(index);
  last_compilation_ = profiles_.cases[index].compilation;
  return pick;
}

}  // namespace opconform
