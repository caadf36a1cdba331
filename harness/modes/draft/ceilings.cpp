#include "harness/modes/draft/ceilings.hpp"

#include <fmt/format.h>

#include <cmath>

namespace opconform {
namespace {

constexpr size_t kBounds = 0;
constexpr size_t kAbsolute = 2;
constexpr size_t kScale = 3;
static_assert(kErrorMeasures[kBounds] == "bounds" && kErrorMeasures[kAbsolute] == "absolute" &&
              kErrorMeasures[kScale] == "scale");

/// Up to here an error is given in bounds, which follow the data better than any other measure.
constexpr double kFewBounds = 1000;
/// How much steadier a measure must be than an earlier one to take its place.
constexpr double kClearlySteadier = 4;
constexpr double kLeastHeadroom = 2;
constexpr double kMostHeadroom = 16;
constexpr int kSeedsForSteadiness = 3;
/// Errors beyond the result's scale that vary this much between seeds are garbage, with no limit.
constexpr double kSpreadOfGarbage = 100;

double rounded_up(double x) {
  return std::strtod(fmt::format("{:.1e}", x * 1.05).c_str(), nullptr);
}

/// A few cases more, since in a small cell each is a large share.
double share_with_headroom(double matched, double ran) {
  return 1.5 * matched / ran + std::max(3 / ran, 0.01);
}

}  // namespace

void CeilingDraft::add_cell(const std::vector<Observation>& cell,
                            const std::function<const ErrorSize*(const Observation&)>& matched) {
  struct Count {
    double matched = 0;
    double ran = 0;
  };
  std::map<std::pair<Round, std::string>, Count> counts;
  for (const Observation& seen : cell) {
    Count& count = counts[{seen.round, seen.mode}];
    ++count.ran;
    const ErrorSize* error = matched(seen);
    if (error == nullptr) continue;
    ++count.matched;
    if (error->is_zero()) continue;
    errors_.push_back(*error);
    largest_.add(*error);
    if (seen.round.is_same_tier) largest_by_round_[seen.round].add(*error);
  }
  if (std::ranges::all_of(counts, [](const auto& one) { return one.second.matched == 0; })) return;
  for (const auto& [round, count] : counts)
    share_ = std::max(share_, share_with_headroom(count.matched, count.ran));
}

size_t CeilingDraft::steadiest_measure() const {
  if (largest_.by_measure[kBounds] <= kFewBounds) return kBounds;
  size_t best = kBounds;
  double least = INFINITY;
  for (size_t measure = 0; measure < kErrorMeasures.size(); ++measure) {
    if (largest_.by_measure[measure] >= kBoundlessError) continue;
    std::vector<double> sizes;
    sizes.reserve(errors_.size());
    for (const ErrorSize& error : errors_) sizes.push_back(error.by_measure[measure]);
    std::ranges::sort(sizes);
    const double spread = std::min(sizes.back() / sizes[sizes.size() / 2], kBoundlessError);
    if (spread * kClearlySteadier >= least) continue;
    best = measure;
    least = spread;
  }
  return best;
}

double CeilingDraft::spread_between_seeds(size_t measure) const {
  if (largest_by_round_.size() < 2) return 2;
  std::vector<double> sizes;
  for (const auto& [round, error] : largest_by_round_) sizes.push_back(error.by_measure[measure]);
  std::ranges::sort(sizes);
  return sizes.back() / sizes[(sizes.size() - 1) / 2];
}

bool CeilingDraft::is_steady(size_t measure) const {
  const double largest = largest_.by_measure[measure];
  const auto comes_near = [&](const auto& round) {
    return round.second.by_measure[measure] * kMostHeadroom >= largest;
  };
  return largest < kBoundlessError / kMostHeadroom &&
         std::ranges::count_if(largest_by_round_, comes_near) >= kSeedsForSteadiness;
}

Json CeilingDraft::max_error() const {
  if (errors_.empty()) return nullptr;
  const size_t measure = steadiest_measure();
  const double spread = spread_between_seeds(measure);
  const double ceiling = largest_.by_measure[measure] * std::clamp(kLeastHeadroom * spread * spread,
                                                                   kLeastHeadroom, kMostHeadroom);
  const bool is_garbage = spread > kSpreadOfGarbage && largest_.by_measure[kScale] >= 1;
  if (is_garbage || !(ceiling < kBoundlessError)) return "any";
  Json figures{{kErrorMeasures[measure], rounded_up(ceiling)}};
  // A flushed subnormal is wholly wrong, and yet its error is tiny.
  if (measure != kAbsolute && largest_.by_measure[kBounds] > kFewBounds && is_steady(kAbsolute))
    figures[std::string(kErrorMeasures[kAbsolute])] =
        rounded_up(largest_.by_measure[kAbsolute] * kMostHeadroom);
  return figures;
}

double CeilingDraft::max_share() const { return std::min(std::ceil(share_ * 100) / 100, 1.0); }

}  // namespace opconform
