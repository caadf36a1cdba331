#include "harness/modes/draft/separation.hpp"

#include <cmath>

#include "text/glob.hpp"

namespace opconform {
namespace {

using Calls = std::vector<const SeenCall*>;

constexpr size_t kMostConditions = 4;
/// A condition that shuts out less of what is left is not worth reading.
constexpr double kLeastShareShutOut = 0.05;
/// A failure that depends on the data needs at least these odds against chance, as a logarithm.
constexpr double kOverwhelmingEvidence = 14;
/// Sizes can be cut in more ways than words, so they fit by chance more often.
constexpr double kCostOfASize = 2;

/// One condition, and the logarithm of how many like it there were to choose from.
struct Candidate {
  CallFilter condition;
  double cost = 0;
};

double log_choose(double all, double chosen) {
  return std::lgamma(all + 1) - std::lgamma(chosen + 1) - std::lgamma(all - chosen + 1);
}

/// A call may have several words under one key. The one that most failures share stands for it.
std::optional<Candidate> word_condition(const std::string& key, Calls failing, const Calls& all) {
  std::set<std::string> alphabet;
  for (const SeenCall* call : all) {
    if (const auto own = call->traits.words.find(key); own != call->traits.words.end())
      alphabet.insert(own->second.begin(), own->second.end());
  }
  std::set<std::string> chosen;
  while (!failing.empty()) {
    std::map<std::string, int> counts;
    for (const SeenCall* call : failing) {
      if (!call->traits.words.contains(key)) return std::nullopt;
      for (const std::string& word : call->traits.words.at(key)) ++counts[word];
    }
    const std::string word =
        std::ranges::max_element(counts, {}, [](const auto& one) { return one.second; })->first;
    chosen.insert(word);
    std::erase_if(failing,
                  [&](const SeenCall* call) { return call->traits.words.at(key).contains(word); });
  }
  Candidate candidate{
      .cost = log_choose(static_cast<double>(alphabet.size()), static_cast<double>(chosen.size()))};
  for (const std::string& word : chosen) candidate.condition.words[key].push_back(glob_for(word));
  return candidate;
}

/// Adds candidate conditions on one size. Each tightens `so_far`, the condition that the size
/// already has.
void add_size_conditions(const std::string& key, const SizeCondition& so_far, const Calls& failing,
                         Dependence dependence, std::vector<Candidate>& candidates) {
  std::set<int64_t> sizes;
  for (const SeenCall* call : failing) {
    if (!call->traits.sizes.contains(key)) return;
    sizes.insert(call->traits.sizes.at(key));
  }
  const auto add = [&](double cost, const auto& change) {
    change(candidates.emplace_back(Candidate{{.sizes = {{key, so_far}}}, kCostOfASize + cost})
               .condition.sizes[key]);
  };
  // A rare failure shows in the large calls first, and on some seed in smaller ones.
  const int64_t least = *sizes.begin() / (dependence == Dependence::data ? 8 : 1);
  add(0, [&](SizeCondition& size) { size.min = least; });
  if (dependence != Dependence::data) {
    add(1, [&](SizeCondition& size) { size.max = *sizes.rbegin(); });
    add(2, [&](SizeCondition& size) {
      std::tie(size.min, size.max) = std::pair(least, *sizes.rbegin());
    });
  }
  for (const int64_t modulo : {2, 4, 8, 16, 32, 64}) {
    std::set<int64_t> remainders;
    for (const int64_t size : sizes) remainders.insert(size % modulo);
    // A remainder says something only if it recurs in different sizes.
    if (so_far.modulo != 1 || 2 * remainders.size() > sizes.size()) continue;
    add(log_choose(static_cast<double>(modulo), static_cast<double>(remainders.size())),
        [&](SizeCondition& size) {
          std::tie(size.modulo, size.remainders) = std::pair(modulo, remainders);
        });
  }
}

std::vector<Candidate> candidates_for(const Calls& failing, const Calls& all,
                                      const CallFilter& so_far, Dependence dependence) {
  std::vector<Candidate> candidates;
  for (const auto& [key, words] : failing.front()->traits.words) {
    if (so_far.words.contains(key) || (key == "values" && dependence != Dependence::none)) continue;
    if (auto candidate = word_condition(key, failing, all))
      candidates.push_back(std::move(*candidate));
  }
  for (const auto& [key, size] : failing.front()->traits.sizes) {
    add_size_conditions(key, so_far.sizes.contains(key) ? so_far.sizes.at(key) : SizeCondition(),
                        failing, dependence, candidates);
  }
  return candidates;
}

/// The logarithm of the odds against all failures meeting the condition by chance.
double evidence_for(const Candidate& candidate, size_t failing, const Calls& all,
                    Dependence dependence) {
  double calls = 0;
  double elements = 0;
  double all_elements = 0;
  for (const SeenCall* call : all) {
    const double inside = candidate.condition.allows(call->traits) ? 1 : 0;
    calls += inside;
    elements += inside * static_cast<double>(call->elements);
    all_elements += static_cast<double>(call->elements);
  }
  double share = calls / static_cast<double>(all.size());
  // Each element is another chance for a rare value.
  if (dependence == Dependence::data) share = std::max(share, elements / all_elements);
  if (share > 1 - kLeastShareShutOut) return 0;
  return -static_cast<double>(failing) * std::log(share) - candidate.cost;
}

}  // namespace

Separation separate(const std::vector<SeenCall>& calls, Dependence dependence) {
  Calls all;
  Calls failing;
  for (const SeenCall& call : calls) {
    all.push_back(&call);
    if (call.failed) failing.push_back(&call);
  }
  CallFilter filter;
  for (size_t count = 0; count < kMostConditions && !failing.empty(); ++count) {
    std::optional<CallFilter> best;
    double most = dependence == Dependence::data ? kOverwhelmingEvidence : 0;
    for (const Candidate& candidate : candidates_for(failing, all, filter, dependence)) {
      const double evidence = evidence_for(candidate, failing.size(), all, dependence);
      if (evidence <= most) continue;
      most = evidence;
      best = candidate.condition;
    }
    if (!best) break;
    filter.words.merge(best->words);
    for (const auto& [key, size] : best->sizes) filter.sizes[key] = size;
    std::erase_if(all, [&](const SeenCall* call) { return !filter.allows(call->traits); });
  }
  return {filter, all.size() == failing.size()};
}

}  // namespace opconform
