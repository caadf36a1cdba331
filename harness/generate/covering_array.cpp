#include "harness/generate/covering_array.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace opconform {
namespace {

/// An invalid row is tried again with its free factors at least this heavy: a window needs an image
/// that holds it.
constexpr std::array<double, 4> kLeastWeights{0, 3, 17, 128};
/// So many of a factor's most promising levels are tried for their cost.
constexpr size_t kLevelsTried = 6;

std::vector<size_t> members_of(const TraitSet& set, size_t limit) {
  std::vector<size_t> members;
  for (size_t trait = 0; trait < limit; ++trait) {
    if (set[trait]) members.push_back(trait);
  }
  return members;
}

struct Combination {
  /// In a pair, the last two are the same.
  std::array<uint8_t, 3> traits;
  float weight;
};

struct CostedRow {
  Levels levels;
  int64_t cost;
};

class Coverer {
 public:
  explicit Coverer(const Design& design) : design_(design) {
    for (const Factor& factor : design.factors) {
      TraitSet& own = traits_of_factor_.emplace_back();
      auto& lists = traits_of_level_.emplace_back();
      for (const Level& level : factor) {
        own |= level.traits;
        for (const size_t trait :
             lists.emplace_back(members_of(level.traits, level.traits.size()))) {
          weights_.resize(std::max(weights_.size(), trait + 1));
          if (weights_[trait] == 0) weights_[trait] = level.weight;
        }
      }
    }
    count_ = weights_.size();
    open_.resize(count_ * count_);
    impossible_with_.resize(count_);
    possible_with_.resize(count_);
  }

  std::vector<Levels> rows() {
    std::vector<Levels> rows;
    for (const auto& [traits, weight] : open_all()) {
      const auto [a, b, c] = traits;
      if (!open_[a * count_ + b][c] || impossible_with_[a][b] || impossible_with_[a][c] ||
          impossible_with_[b][c])
        continue;
      const TraitSet required = TraitSet().set(a).set(b).set(c);
      if (std::optional<CostedRow> row = cheapest_with(required)) {
        enrich(*row, required);
        close(row->levels);
        rows.push_back(std::move(row->levels));
      } else {
        for (const auto& [x, y] : {std::pair(a, b), std::pair(a, c), std::pair(b, c)})
          learn_about(x, y);
      }
    }
    return rows;
  }

 private:
  /// Marks every wanted combination as open, and returns them, the heaviest first.
  std::vector<Combination> open_all() {
    std::vector<Combination> all;
    const auto open = [&](size_t a, size_t b, size_t c) {
      std::array order{a, b, c};
      do {
        open_[order[0] * count_ + order[1]].set(order[2]);
      } while (std::ranges::next_permutation(order).found);
      const double weight = weights_[a] * weights_[b] * (b == c ? 1 : weights_[c]);
      all.push_back({{static_cast<uint8_t>(a), static_cast<uint8_t>(b), static_cast<uint8_t>(c)},
                     static_cast<float>(weight)});
    };
    const TraitSet& leading = design_.leading_triples;
    for (size_t a = 0; a < count_; ++a) {
      for (size_t b = a + 1; b < count_; ++b) {
        if (design_.in_pairs[a] && design_.in_pairs[b] &&
            (design_.leading_pairs[a] || design_.leading_pairs[b]))
          open(a, b, b);
        if (!design_.in_triples[a] || !design_.in_triples[b]) continue;
        for (size_t c = b + 1; c < count_; ++c) {
          if (design_.in_triples[c] && (leading[a] || leading[b] || leading[c])) open(a, b, c);
        }
      }
    }
    std::ranges::stable_sort(all, std::greater(), &Combination::weight);
    return all;
  }

  [[nodiscard]] int64_t most_cost() const {
    return std::max(design_.most_for_triple, design_.most_for_pair);
  }

  /// Saves trying every triple that holds an impossible pair.
  void learn_about(size_t a, size_t b) {
    if (possible_with_[a][b] || impossible_with_[a][b]) return;
    (cheapest_with(TraitSet().set(a).set(b)) ? possible_with_ : impossible_with_)[a].set(b);
  }

  [[nodiscard]] bool allows(const TraitSet& required, size_t factor, size_t level) const {
    return (required & traits_of_factor_[factor] & ~design_.factors[factor][level].traits).none();
  }

  [[nodiscard]] std::optional<Levels> lightest_with(const TraitSet& required,
                                                    double least_weight) const {
    Levels levels;
    for (size_t factor = 0; factor < design_.factors.size(); ++factor) {
      std::optional<size_t> chosen;
      const Factor& all = design_.factors[factor];
      for (size_t level = 0; level < all.size(); ++level) {
        const bool is_better = !chosen || (all[*chosen].weight < least_weight &&
                                           all[level].weight > all[*chosen].weight);
        if (is_better && allows(required, factor, level)) chosen = level;
      }
      if (!chosen) return std::nullopt;
      levels.push_back(*chosen);
    }
    return levels;
  }

  [[nodiscard]] std::optional<CostedRow> cheapest_with(const TraitSet& required) const {
    const std::optional<Levels> lightest = lightest_with(required, 0);
    if (!lightest) return std::nullopt;
    for (const double least_weight : kLeastWeights) {
      Levels levels = *lightest_with(required, least_weight);
      std::optional<int64_t> cost = design_.cost(levels);
      if (!cost) continue;
      for (size_t factor = 0; factor < levels.size(); ++factor) {
        const size_t heavier = std::exchange(levels[factor], (*lightest)[factor]);
        if (heavier == levels[factor]) continue;
        const std::optional<int64_t> less = design_.cost(levels);
        less ? void(cost = less) : void(levels[factor] = heavier);
      }
      if (*cost > (required.count() == 3 ? design_.most_for_triple : most_cost())) break;
      return CostedRow{std::move(levels), *cost};
    }
    return std::nullopt;
  }

  [[nodiscard]] TraitSet traits_of(const Levels& levels) const {
    TraitSet traits;
    for (size_t factor = 0; factor < levels.size(); ++factor)
      traits |= design_.factors[factor][levels[factor]].traits;
    return traits;
  }

  /// About how many open combinations a level would close, among the traits of the other factors.
  [[nodiscard]] size_t gain(size_t factor, size_t level, const TraitSet& others,
                            const std::vector<size_t>& their_members) const {
    const TraitSet all = others | design_.factors[factor][level].traits;
    size_t closed = 0;
    for (const size_t own : traits_of_level_[factor][level]) {
      for (const size_t other : their_members) {
        const TraitSet thirds = open_[own * count_ + other] & all;
        if (thirds.any()) closed += thirds.count();
      }
    }
    return closed;
  }

  void enrich(CostedRow& row, const TraitSet& required) {
    const int64_t allowance =
        std::min(most_cost(), std::max(row.cost * 5 / 4, design_.negligible_cost));
    Levels& levels = row.levels;
    ++turn_;
    for (size_t step = 0; step < 2 * levels.size(); ++step) {
      const size_t factor = (turn_ + step) % levels.size();
      const TraitSet others = traits_of(levels) & ~traits_of_factor_[factor];
      const std::vector<size_t> members = members_of(others, count_);
      const size_t current = levels[factor];
      const size_t to_beat = gain(factor, current, others, members);
      // A heavier level than this is sure to cost too much, unless the cost hardly depends on it.
      const double heaviest = 16 * design_.factors[factor][current].weight *
                              static_cast<double>(allowance) / static_cast<double>(row.cost + 1);
      std::vector<std::pair<size_t, size_t>> better;
      for (size_t level = 0; level < design_.factors[factor].size(); ++level) {
        if (level == current || design_.factors[factor][level].weight > heaviest ||
            !allows(required, factor, level))
          continue;
        if (const size_t closed = gain(factor, level, others, members); closed > to_beat)
          better.emplace_back(closed, level);
      }
      std::ranges::stable_sort(better, std::greater(), [](const auto& one) { return one.first; });
      better.resize(std::min(better.size(), kLevelsTried));
      for (const auto& [closed, level] : better) {
        levels[factor] = level;
        if (const std::optional<int64_t> cost = design_.cost(levels); cost && *cost <= allowance) {
          row.cost = *cost;
          break;
        }
        levels[factor] = current;
      }
    }
  }

  void close(const Levels& levels) {
    const TraitSet traits = traits_of(levels);
    const std::vector<size_t> members = members_of(traits, count_);
    for (const size_t a : members) {
      for (const size_t b : members) open_[a * count_ + b] &= ~traits;
    }
  }

  const Design& design_;
  std::vector<TraitSet> traits_of_factor_;
  std::vector<std::vector<std::vector<size_t>>> traits_of_level_;
  /// For each trait, that of its lightest level.
  std::vector<double> weights_;
  size_t count_ = 0;
  /// For each two traits, the third ones with which no row has them yet.
  std::vector<TraitSet> open_;
  std::vector<TraitSet> impossible_with_;
  std::vector<TraitSet> possible_with_;
  size_t turn_ = 0;
};

}  // namespace

std::vector<Levels> cover(const Design& design) { return Coverer(design).rows(); }

}  // namespace opconform
