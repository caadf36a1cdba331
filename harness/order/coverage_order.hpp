#pragma once

#include <queue>
#include <unordered_map>

#include "harness/case/case.hpp"
#include "harness/order/prices.hpp"

namespace opconform {

/// What ordering needs to know of a list of cases. It does not refer to them.
struct CaseProfiles {
  struct Profile {
    /// Indices into `weights`.
    std::vector<uint32_t> traits;
    /// On a device that has compiled none of its calls.
    Effort effort;
    /// That of its first call.
    uint64_t compilation = 0;
    bool can_open = false;
    bool is_example = false;
  };

  explicit CaseProfiles(const std::vector<Case>& all = {});
  void add(const Case& test);

  std::vector<Profile> cases;
  std::vector<float> weights;

 private:
  struct SeenTrait {
    uint32_t index;
    /// How many cases there were when one last had it.
    size_t cases_then = 0;
  };
  std::unordered_map<uint64_t, SeenTrait> seen_;
};

/// Hands out a cell's cases one at a time, always the one that adds the most coverage for its
/// cost. A trait is worth less with each case that has had it.
class CoverageOrder {
 public:
  struct Pick {
    size_t index;
    /// Without its compilation, if the case before it had the same.
    Effort effort;
  };

  /// Borrows `profiles`. The lists are of indices into them.
  CoverageOrder(const CaseProfiles& profiles, const std::vector<size_t>& waiting,
                const std::vector<size_t>& done);

  /// A cheap case that verifies the cell if it passes, or else any. It is the same on all devices.
  std::optional<Pick> opening();
  /// Empty if none is left. It drops the cases that would take over `most_seconds`.
  std::optional<Pick> next(const Prices& prices, double most_seconds = kInfinity);
  /// In the order of the list, which takes no search.
  std::optional<Pick> next_in_list();

  [[nodiscard]] const Effort& effort_left() const { return left_; }
  [[nodiscard]] bool has_examples_left() const { return examples_left_ > 0; }

 private:
  [[nodiscard]] Effort effort_of(size_t index) const;
  [[nodiscard]] double gain_of(size_t index) const;
  void rank_all(const Prices& prices);
  std::optional<size_t> best_of_ranking(const Prices& prices, double most_seconds);
  void cover(size_t index);
  void remove(size_t index);
  Pick take(size_t index);

  const CaseProfiles& profiles_;
  std::vector<bool> is_waiting_;
  size_t first_waiting_ = 0;
  std::multimap<uint64_t, size_t> by_compilation_;
  /// What each trait is still worth.
  std::vector<float> worth_;
  /// Gain for cost, as last computed. It can only have fallen since.
  std::priority_queue<std::pair<double, size_t>> ranking_;
  std::optional<Prices> ranked_by_;
  std::optional<uint64_t> last_compilation_;
  Effort left_;
  int64_t examples_left_ = 0;
};

}  // namespace opconform
