#pragma once

#include "harness/modes/run/budget_clock.hpp"
#include "harness/modes/run/listing.hpp"
#include "harness/order/coverage_order.hpp"

namespace opconform {

/// What the subjects of a run with a budget share. Safe to share between threads.
struct BudgetedRun {
  const Plan& plan;
  /// Its cases are a sample of the plan's that is far quicker to list. Null if there is none.
  const Plan* smoke;
  const BudgetClock& clock;
  BatchRunner& runner;
  RunState& state;
  /// A subject starts with the smoke tier if its own would take longer than this to list.
  double seconds_to_list_at_first = 0;
  /// How many more cases may stay in memory between rounds.
  std::atomic<int64_t> room_for_cases = 100'000;
  /// By all jobs together, without their waits.
  std::atomic<double> seconds_worked = 0;

  [[nodiscard]] Prices prices_of(const ClaimedCell& cell);
  void observe(const ClaimedCell& cell, const Effort& effort, double seconds);

  std::mutex mutex;
  /// The flag is for whole graphs that are compiled.
  std::map<std::tuple<const Device*, Mode, bool>, PriceEstimate> estimates;
};

/// One subject of a run with a budget. Each of its cells has a credit of time, which it spends on
/// its most valuable cases. One that overdraws sits out until the others have caught up.
class BudgetedSubject {
 public:
  /// Borrows both.
  BudgetedSubject(Work& work, BudgetedRun& run);

  /// Gives each cell a first case, and a few more if that does not verify it.
  void reach();

  /// Adds to each cell's credit, and gets ready to spend. False if that is not worth it yet.
  bool start_round(double seconds);
  /// Several threads may spend together. The last one to finish must call end_round.
  void spend();
  void end_round();

  /// The cells that have cases left which may fit.
  [[nodiscard]] size_t open_cells() const;
  [[nodiscard]] const Work& work() const { return work_; }

 private:
  struct Account {
    double credit = 0;
    /// How many times slower than its device's prices say the last batch was.
    double slowness = 1;
    size_t last_batch = 0;
    int64_t deaths = 0;
    bool has_answered = false;
    /// It is verified or failing.
    bool has_verdict = false;
    /// It has run all that it can of the present listing.
    bool is_through = false;
  };

  /// Cells that have the same cases left, at like prices. A case is prepared once for them all.
  struct Lane {
    std::vector<size_t> cells;
    CoverageOrder order;
  };

  struct Step {
    std::vector<size_t> cells;
    std::vector<size_t> cases;
    Effort effort;
    /// What each cell has been charged in advance.
    double seconds_each = 0;
  };

  void list(const Plan& plan);
  void forget_listing();
  [[nodiscard]] double seconds_to_list_tier() const;
  [[nodiscard]] std::vector<std::vector<size_t>> cases_done() const;
  void form_lanes();
  [[nodiscard]] bool is_open(size_t cell) const;
  [[nodiscard]] Prices prices_of(const std::vector<size_t>& cells) const;
  std::optional<Step> next_step(Lane& lane);
  void take(const Step& step);
  void charge(const std::vector<size_t>& cells, double seconds);

  Work& work_;
  BudgetedRun& run_;
  std::vector<size_t> all_cells_;
  std::vector<Account> accounts_;
  /// The plan that was listed last, and how long that took.
  const Plan* listed_ = nullptr;
  double seconds_to_list_ = 0;
  std::optional<Listing> listing_;
  std::optional<CaseProfiles> profiles_;
  bool keeps_listing_ = false;
  std::vector<Lane> lanes_;
  std::mutex mutex_;
};

}  // namespace opconform
