#include "reference/families/expert_choice.hpp"

#include <fmt/format.h>

#include "reference/families/ranking.hpp"

namespace opconform {

ExpertChoice::ExpertChoice(Row keys, const ChoiceRule& rule)
    : keys_(std::move(keys)),
      rule_(rule),
      group_size_(std::ssize(keys_) / rule.groups),
      is_arbitrary_(!std::ranges::all_of(keys_, &Ball::is_finite)),
      group_keys_(rule.groups),
      is_kept_(rule.groups, true) {
  if (rule.top_groups < rule.groups) rank_groups();
  IndexMap experts;
  Row kept;
  for (int64_t expert = 0; expert < std::ssize(keys_); ++expert) {
    if (!is_kept_[group_of(expert)]) continue;
    experts.push_back(expert);
    kept.push_back(keys_[expert]);
  }
  Ranking<Ball> ranking(true);
  ranking.rank(kept);
  for (int64_t rank = 0; rank < std::min(rule.k + 1, std::ssize(kept)); ++rank) {
    if (rank < rule.k) best_.push_back(experts[ranking.position(rank)]);
    ranked_.push_back(ranking.value(rank));
  }
}

void ExpertChoice::rank_groups() {
  Ranking<Ball> ranking(true);
  for (int64_t group = 0; group < rule_.groups; ++group) {
    const auto first = keys_.begin() + group * group_size_;
    ranking.rank({first, first + group_size_});
    const bool has_two = rule_.sums_two && group_size_ > 1;
    group_keys_[group] = ranking.value(0) + (has_two ? ranking.value(1) : 0);
  }
  is_arbitrary_ |= !std::ranges::all_of(group_keys_, &Ball::is_finite);
  ranking.rank(group_keys_);
  for (int64_t rank = rule_.top_groups; rank < rule_.groups; ++rank)
    is_kept_[ranking.position(rank)] = false;
  groups_tie_ = ties_with(ranking.value(rule_.top_groups - 1), ranking.value(rule_.top_groups));
}

IndexMap ExpertChoice::candidates(int64_t rank) const {
  IndexMap found;
  for (int64_t expert = 0; expert < std::ssize(keys_); ++expert) {
    if (is_arbitrary_ || groups_tie_ ||
        (ties_with(keys_[expert], ranked_[rank]) && is_kept_[group_of(expert)]))
      found.push_back(expert);
  }
  return found;
}

bool ExpertChoice::may_leave_out(int64_t expert) const {
  return is_arbitrary_ || groups_tie_ || !is_kept_[group_of(expert)] ||
         (std::ssize(ranked_) > rule_.k && keys_[expert].low() <= ranked_.back().high());
}

/// Whether the kept groups can be all the `needed` ones and none of the `barred`. Each group is
/// tried as the last that is kept.
bool ExpertChoice::may_keep_groups(const std::vector<bool>& needed,
                                   const std::vector<bool>& barred) const {
  return std::ranges::any_of(group_keys_, [&](Ball last) {
    int64_t fewest = 0;
    int64_t most = 0;
    for (size_t group = 0; group < group_keys_.size(); ++group) {
      const bool must = needed[group] || group_keys_[group].low() > last.high();
      const bool may = !barred[group] && group_keys_[group].high() >= last.high();
      if (must && !may) return false;
      fewest += must ? 1 : 0;
      most += may ? 1 : 0;
    }
    return fewest <= rule_.top_groups && rule_.top_groups <= most;
  });
}

std::optional<ExpertChoice::Mistake> ExpertChoice::mistake_in(const IndexMap& chosen) const {
  std::vector<bool> is_chosen(keys_.size());
  std::vector<bool> needed(rule_.groups);
  // No expert that comes later, or is left out of a kept group, may have a key above this.
  double ceiling = kInfinity;
  int64_t weakest = 0;
  for (int64_t rank = 0; rank < rule_.k; ++rank) {
    const int64_t expert = chosen[rank];
    if (expert < 0 || expert >= std::ssize(keys_)) return Mistake{rank, "is out of range"};
    if (is_chosen[expert]) return Mistake{rank, "is repeated"};
    is_chosen[expert] = true;
    needed[group_of(expert)] = true;
    if (is_arbitrary_) continue;
    if (keys_[expert].low() > ceiling)
      return Mistake{weakest, fmt::format("comes before the better expert {}", expert)};
    if (keys_[expert].high() < ceiling) weakest = rank;
    ceiling = std::min(ceiling, keys_[expert].high());
  }
  if (is_arbitrary_) return std::nullopt;

  std::vector<bool> barred(rule_.groups);
  std::optional<int64_t> passed_over;
  for (int64_t expert = 0; expert < std::ssize(keys_); ++expert) {
    if (is_chosen[expert] || keys_[expert].low() <= ceiling) continue;
    barred[group_of(expert)] = true;
    if (is_kept_[group_of(expert)]) passed_over = expert;
  }
  if (may_keep_groups(needed, barred)) return std::nullopt;
  for (int64_t rank = 0; rank < rule_.k; ++rank) {
    if (!is_kept_[group_of(chosen[rank])])
      return Mistake{rank, "is not among the best experts of the best groups"};
  }
  return Mistake{weakest, fmt::format("is worse than expert {}, which was left out",
                                      passed_over.value_or(best_.front()))};
}

}  // namespace opconform
