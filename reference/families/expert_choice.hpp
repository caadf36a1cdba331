#pragma once

#include "reference/families/rows.hpp"

namespace opconform {

/// How a router chooses: the `k` best experts of the `top_groups` best groups, best first.
struct ChoiceRule {
  int64_t k = 1;
  /// Each is a run of experts, and all are equally long.
  int64_t groups = 1;
  int64_t top_groups = 1;
  /// A group is ranked by the sum of its two best keys, and otherwise by its best.
  bool sums_two = false;
};

/// The choices that a sound router may make for one token, given the keys that rank its experts.
/// Keys whose balls overlap may come in either order. If one is not finite, any experts will do.
class ExpertChoice {
 public:
  ExpertChoice(Row keys, const ChoiceRule& rule);

  /// The choice by the true keys.
  [[nodiscard]] const IndexMap& best() const { return best_; }
  [[nodiscard]] bool is_arbitrary() const { return is_arbitrary_; }
  /// The experts that may come at this rank. Where groups tie, these are more than can.
  [[nodiscard]] IndexMap candidates(int64_t rank) const;
  [[nodiscard]] bool may_leave_out(int64_t expert) const;

  struct Mistake {
    int64_t rank;
    /// Follows "which", said of the index at that rank.
    std::string what;
  };
  /// Empty if a sound router may choose these.
  [[nodiscard]] std::optional<Mistake> mistake_in(const IndexMap& chosen) const;

 private:
  void rank_groups();
  [[nodiscard]] int64_t group_of(int64_t expert) const { return expert / group_size_; }
  [[nodiscard]] bool may_keep_groups(const std::vector<bool>& needed,
                                     const std::vector<bool>& barred) const;

  Row keys_;
  ChoiceRule rule_;
  int64_t group_size_;
  bool is_arbitrary_;
  Row group_keys_;
  /// By the true keys.
  std::vector<bool> is_kept_;
  bool groups_tie_ = false;
  IndexMap best_;
  /// The key that a router may find at each rank, and at the next if the kept groups have more.
  Row ranked_;
};

}  // namespace opconform
