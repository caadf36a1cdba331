#include "harness/modes/run/budgeted_subject.hpp"

#include <numeric>
#include <unordered_set>

namespace opconform {
namespace {

constexpr int kTriesToVerify = 3;
constexpr int64_t kDeathsOfADeadCell = 6;
/// A cell must have this many times the credit that listing its cases takes.
constexpr double kCreditPerListing = 3;
constexpr size_t kMostCasesPerStep = 64;
constexpr double kMostElementsPerStep = 300'000;
/// Of the cases in a step to those in the one before, since prices hold for the average op.
constexpr size_t kFastestGrowth = 8;
/// Cells whose calls differ more than this in time would hold one another back.
constexpr double kWidestLane = 8;

PriceEstimate& estimate_of(const ClaimedCell& cell, BudgetedRun& run) {
  const bool compiles = cell.mode == Mode::graph;
  return run.estimates
      .try_emplace({cell.device, cell.mode, compiles && cell.subject.is_graph()}, compiles)
      .first->second;
}

bool can_share_lane(const Prices& one, const Prices& other) {
  // Below this, preparing a case twice costs more than a worse order does.
  constexpr double kSecondsOfQuickCall = 500e-6;
  const double first = one.call + one.compilation;
  const double second = other.call + other.compilation;
  return std::max(first, second) < kSecondsOfQuickCall ||
         (one.is_in_proportion_to(other) &&
          std::max(first, second) < kWidestLane * std::min(first, second));
}

bool gives_verdict(const Tally& tally) {
  return tally.counts().failures() > 0 || tally.coverage().nontrivial.verified > 0;
}

}  // namespace

Prices BudgetedRun::prices_of(const ClaimedCell& cell) {
  const std::lock_guard lock(mutex);
  return estimate_of(cell, *this).prices();
}

void BudgetedRun::observe(const ClaimedCell& cell, const Effort& effort, double seconds) {
  const std::lock_guard lock(mutex);
  estimate_of(cell, *this).observe(effort, seconds);
}

BudgetedSubject::BudgetedSubject(Work& work, BudgetedRun& run)
    : work_(work), run_(run), all_cells_(work.cells.size()), accounts_(work.cells.size()) {
  std::iota(all_cells_.begin(), all_cells_.end(), 0);
}

void BudgetedSubject::reach() {
  run_.runner.throw_if_over();
  bool has_left_smoke = run_.smoke == nullptr;
  for (const size_t cell : all_cells_) {
    const CellRecord earlier = run_.state.record_of(work_.cells[cell].key);
    has_left_smoke |= earlier.in_tier > 0;
    // An eager device does not claim its graphs, so they need no verdict, and take many calls.
    const bool is_claimed = !work_.subject.is_graph() || work_.cells[cell].mode == Mode::graph;
    accounts_[cell].has_verdict = !earlier.ran.empty() || !is_claimed;
  }
  if (!has_left_smoke) list(*run_.smoke);
  if (has_left_smoke || seconds_to_list_tier() < run_.seconds_to_list_at_first) list(run_.plan);
  form_lanes();
  for (Lane& lane : lanes_) {
    const auto lacks_verdict = [&](size_t cell) {
      return is_open(cell) && !accounts_[cell].has_verdict;
    };
    for (int tries = 0; tries < kTriesToVerify && std::ranges::any_of(lane.cells, lacks_verdict);
         ++tries) {
      if (const auto pick = lane.order.opening()) take({lane.cells, {pick->index}, pick->effort});
    }
    while (lane.order.has_examples_left()) {
      if (const auto pick = lane.order.next(Prices()))
        take({lane.cells, {pick->index}, pick->effort});
    }
  }
  end_round();
}

bool BudgetedSubject::start_round(double seconds) {
  run_.runner.throw_if_over();
  double credit = 0;
  bool has_cases_here = false;
  for (const size_t cell : all_cells_) {
    if (!is_open(cell)) continue;
    accounts_[cell].credit += seconds;
    credit += std::max(accounts_[cell].credit, 0.0);
    has_cases_here |= !accounts_[cell].is_through && accounts_[cell].credit > 0;
  }
  if (listed_ != &run_.plan && credit > kCreditPerListing * seconds_to_list_tier()) {
    list(run_.plan);
  } else if (!has_cases_here || (!listing_ && credit < kCreditPerListing * seconds_to_list_)) {
    return false;
  } else if (!listing_) {
    list(*listed_);
  }
  form_lanes();
  return true;
}

void BudgetedSubject::spend() {
  for (Lane& lane : lanes_) {
    while (const std::optional<Step> step = next_step(lane)) take(*step);
  }
}

void BudgetedSubject::end_round() {
  lanes_.clear();
  if (open_cells() == 0) return forget_listing();
  if (keeps_listing_) return;
  keeps_listing_ = true;
  if ((run_.room_for_cases -= std::ssize(listing_->cases)) < 0) forget_listing();
}

size_t BudgetedSubject::open_cells() const {
  return std::ranges::count_if(all_cells_, [&](size_t cell) { return is_open(cell); });
}

bool BudgetedSubject::is_open(size_t cell) const {
  const Account& account = accounts_[cell];
  if (work_.cells[cell].is_lost()) return false;
  if (account.deaths >= kDeathsOfADeadCell && !account.has_answered) return false;
  const double left = run_.clock.seconds_for_cases();
  if (account.is_through) return listed_ != &run_.plan && seconds_to_list_tier() < left;
  return listing_ || seconds_to_list_ < left;
}

void BudgetedSubject::list(const Plan& plan) {
  const Stopwatch stopwatch;
  forget_listing();
  profiles_.emplace();
  listing_.emplace(work_, plan, [&](const Case& test) { profiles_->add(test); });
  for (const size_t cell : all_cells_) {
    if (listed_ != &plan) accounts_[cell].is_through = false;
    if (&plan == &run_.plan)
      run_.state.note_cases_in_tier(work_.cells[cell].key, std::ssize(listing_->cells[cell].cases));
  }
  listed_ = &plan;
  seconds_to_list_ = stopwatch.seconds();
  charge(all_cells_, seconds_to_list_);
}

void BudgetedSubject::forget_listing() {
  if (std::exchange(keeps_listing_, false)) run_.room_for_cases += std::ssize(listing_->cases);
  listing_.reset();
  profiles_.reset();
}

/// From the time that the smoke tier took.
double BudgetedSubject::seconds_to_list_tier() const {
  const double standard = work_.subject.is_graph() ? 60 : 12;
  return seconds_to_list_ * standard * (run_.plan.selection().tier == Tier::deep ? 10 : 1);
}

/// For each cell, as indices into the present listing.
std::vector<std::vector<size_t>> BudgetedSubject::cases_done() const {
  std::vector<std::vector<size_t>> done(all_cells_.size());
  std::optional<Listing> smoke;
  for (const size_t cell : all_cells_) {
    for (const auto& [tier, set] : run_.state.record_of(work_.cells[cell].key).ran) {
      if (tier == listing_->tier) {
        std::ranges::copy(listing_->cases_in(set, work_, cell), std::back_inserter(done[cell]));
      } else if (run_.smoke != nullptr) {
        if (!smoke) smoke.emplace(work_, *run_.smoke);
        std::unordered_set<std::string_view> ids;
        for (const size_t index : smoke->cases_in(set, work_, cell))
          ids.insert(smoke->cases[index].id());
        std::ranges::copy_if(
            listing_->cells[cell].cases, std::back_inserter(done[cell]),
            [&](size_t index) { return ids.contains(listing_->cases[index].id()); });
      }
    }
    std::ranges::sort(done[cell]);
  }
  return done;
}

void BudgetedSubject::form_lanes() {
  const Stopwatch stopwatch;
  const std::vector<std::vector<size_t>> done = cases_done();
  for (const size_t cell : all_cells_) {
    if (accounts_[cell].is_through) continue;
    const std::vector<size_t>& cases = listing_->cells[cell].cases;
    const auto lane = std::ranges::find_if(lanes_, [&](const Lane& other) {
      const size_t first = other.cells.front();
      return listing_->cells[first].cases == cases && done[first] == done[cell] &&
             can_share_lane(run_.prices_of(work_.cells[first]), run_.prices_of(work_.cells[cell]));
    });
    if (lane != lanes_.end()) {
      lane->cells.push_back(cell);
      continue;
    }
    std::vector<size_t> waiting;
    std::ranges::copy_if(cases, std::back_inserter(waiting), [&](size_t index) {
      return !std::ranges::binary_search(done[cell], index);
    });
    lanes_.push_back({{cell}, CoverageOrder(*profiles_, waiting, done[cell])});
  }
  charge(all_cells_, stopwatch.seconds());
}

Prices BudgetedSubject::prices_of(const std::vector<size_t>& cells) const {
  Prices sum{0, 0, 0};
  for (const size_t cell : cells) {
    const Prices own = run_.prices_of(work_.cells[cell]);
    const double slowness = accounts_[cell].slowness;
    sum = {sum.call + slowness * own.call, sum.element + slowness * own.element,
           sum.compilation + slowness * own.compilation};
  }
  return sum;
}

std::optional<BudgetedSubject::Step> BudgetedSubject::next_step(Lane& lane) {
  const std::lock_guard lock(mutex_);
  const Stopwatch stopwatch;
  Step step;
  double credit = 0;
  size_t most_cases = kMostCasesPerStep;
  for (const size_t cell : lane.cells) {
    if (!is_open(cell) || accounts_[cell].is_through) continue;
    step.cells.push_back(cell);
    credit += accounts_[cell].credit;
    most_cases =
        std::min(most_cases, std::max<size_t>(kFastestGrowth * accounts_[cell].last_batch, 1));
  }
  if (credit <= 0) return std::nullopt;

  const Prices prices = prices_of(step.cells);
  const double left = run_.clock.seconds_for_cases();
  const bool do_all_fit = prices.of(lane.order.effort_left()) < std::min(credit, left) / 2;
  // The last case may end a call after the deadline, but a large one must not end long after.
  const double most_seconds = std::max(left, 0.0) + 1.5 * (prices.call + prices.compilation);
  while (step.cases.size() < most_cases && step.effort.elements < kMostElementsPerStep &&
         prices.of(step.effort) < std::min({credit, left, kSecondsPerSlice})) {
    const auto pick = do_all_fit && prices.call < kSecondsPerSlice / kMostCasesPerStep
                          ? lane.order.next_in_list()
                          : lane.order.next(prices, most_seconds);
    if (!pick) {
      for (const size_t cell : step.cells) accounts_[cell].is_through = true;
      break;
    }
    step.cases.push_back(pick->index);
    step.effort += pick->effort;
  }
  charge(step.cells, stopwatch.seconds());
  if (step.cases.empty()) return std::nullopt;
  step.seconds_each = prices.of(step.effort) / static_cast<double>(step.cells.size());
  for (const size_t cell : step.cells) accounts_[cell].credit -= step.seconds_each;
  return step;
}

void BudgetedSubject::take(const Step& step) {
  const Stopwatch stopwatch;
  const SliceOutcome outcome =
      listing_->run(step.cases, step.cells, work_, run_.runner, run_.state);
  double own_seconds = stopwatch.seconds();
  for (const CellOutcome& part : outcome.cells) own_seconds -= part.seconds + part.seconds_waited;

  const std::lock_guard lock(mutex_);
  for (const CellOutcome& part : outcome.cells) {
    const size_t cell = part.cell - work_.cells.data();
    const double seconds = part.seconds + own_seconds / static_cast<double>(step.cells.size());
    Account& account = accounts_[cell];
    account.credit += step.seconds_each;
    charge({cell}, seconds);
    account.last_batch = std::max(account.last_batch, step.cases.size());
    account.deaths += part.deaths;
    account.has_answered |= part.answered_a_valid_call;
    account.has_verdict |= gives_verdict(part.tally);
    // A restart or a refusal says nothing of what a call costs.
    if (part.deaths > 0 || !part.answered_a_valid_call) continue;
    run_.observe(*part.cell, step.effort, seconds);
    const double surprise = seconds / run_.prices_of(*part.cell).of(step.effort);
    account.slowness = std::max(surprise, account.slowness / 2);
  }
}

void BudgetedSubject::charge(const std::vector<size_t>& cells, double seconds) {
  for (const size_t cell : cells)
    accounts_[cell].credit -= seconds / static_cast<double>(cells.size());
  run_.seconds_worked += seconds;
}

}  // namespace opconform
