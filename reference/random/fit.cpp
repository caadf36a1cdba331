#include "reference/random/fit.hpp"

#include <fmt/format.h>

#include <array>
#include <numeric>

#include "reference/random/tail_bounds.hpp"

namespace opconform::draws {
namespace {

constexpr int kBins = 256;
/// The outermost bins are halved so many times, down to a mass of 2^-18.
constexpr int kTailBins = 10;
constexpr int64_t kParts = 16;
constexpr int64_t kMostColumns = 4096;

double share_of(int64_t count, int64_t trials) {
  return static_cast<double>(count) / static_cast<double>(trials);
}

/// The sums of some quantiles and of their distances from the middle. Both are uniform from 0 to 1.
struct Group {
  int64_t count = 0;
  double quantiles = 0;
  double distances = 0;

  void add(double quantile) {
    ++count;
    quantiles += quantile;
    distances += std::abs(2 * quantile - 1);
  }

  /// Null if nothing is wrong.
  [[nodiscard]] const char* flaw(double slack) const {
    if (count == 0) return nullptr;
    const double reach = reach_of_uniform_mean(count);
    const double shift = quantiles / static_cast<double>(count) - 0.5;
    const double spread = distances / static_cast<double>(count) - 0.5;
    if (std::abs(shift) > reach + slack) return shift > 0 ? "too high" : "too low";
    if (std::abs(spread) > reach + 2 * slack) return spread > 0 ? "too far apart" : "too close";
    return nullptr;
  }
};

Complaint test_parts(const Quantiles& quantiles, double slack, int64_t parts) {
  const int64_t size = std::ssize(quantiles.of_draws);
  for (int64_t part = 0; part < parts; ++part) {
    const int64_t first = size * part / parts;
    const int64_t end = size * (part + 1) / parts;
    Group group;
    for (int64_t i = first; i < end; ++i) group.add(quantiles.of_draws[i]);
    if (const char* flaw = group.flaw(slack))
      return fmt::format("of which those from {} to {} are {}{}", first, end - 1, flaw,
                         quantiles.order);
  }
  return std::nullopt;
}

Complaint test_lanes(const Quantiles& quantiles, double slack, int64_t period) {
  std::vector<Group> groups(period);
  int64_t lane = 0;
  for (const double quantile : quantiles.of_draws) {
    groups[lane].add(quantile);
    lane = lane + 1 == period ? 0 : lane + 1;
  }
  for (lane = 0; lane < period; ++lane) {
    if (const char* flaw = groups[lane].flaw(slack))
      return fmt::format("of which those at place {} in every {} are {}{}", lane, period, flaw,
                         quantiles.order);
  }
  return std::nullopt;
}

}  // namespace

std::string as_percentage(double share) { return fmt::format("{:.4g}%", 100 * share); }

Complaint test_totals(const Sample& sample) {
  for (const auto& [what, event] : sample.events) {
    if (event.trials == 0) continue;
    const double least = event.least / static_cast<double>(event.trials);
    const double most = event.most / static_cast<double>(event.trials);
    const double share = share_of(event.count, event.trials);
    if (!is_plausible_count(event.count, event.trials, least, most))
      return fmt::format("of which {} {}, want about {}", as_percentage(share), what,
                         as_percentage(std::clamp(share, least, most)));
  }
  for (const auto& [name, moment] : sample.moments) {
    const double mean = moment.total / static_cast<double>(sample.size());
    const double reach = moment.slack + reach_of_mean(sample.size(), moment.variance, moment.reach);
    if (std::abs(mean - moment.expected) > reach)
      return fmt::format("whose {} is {:.4g}, want {} ± {:.2g}", name, mean, moment.expected,
                         reach);
  }
  return std::nullopt;
}

Complaint test_fit(const Quantiles& quantiles, const Slack& slack) {
  const int64_t size = std::ssize(quantiles.of_draws);
  const auto test = [&](int64_t count, double from, double to) -> Complaint {
    const double room = slack.at(from) + slack.at(to);
    if (is_plausible_count(count, size, to - from - room, to - from + room)) return std::nullopt;
    const std::string where = from == 0 ? "the lowest " + as_percentage(to)
                              : to == 1
                                  ? "the highest " + as_percentage(1 - from)
                                  : fmt::format("the {} above the lowest {}",
                                                as_percentage(to - from), as_percentage(from));
    return fmt::format("of which {} lie in {} of the distribution{}",
                       as_percentage(share_of(count, size)), where, quantiles.order);
  };

  std::array<int64_t, kBins> bins{};
  std::array<int64_t, kTailBins> lowest{};
  std::array<int64_t, kTailBins> highest{};
  const auto tail_of = [](int halvings) { return std::ldexp(0.5 / kBins, -halvings); };
  for (const double quantile : quantiles.of_draws) {
    const int bin = std::min(static_cast<int>(quantile * kBins), kBins - 1);
    ++bins[bin];
    if (bin != 0 && bin != kBins - 1) continue;
    for (int i = 0; i < kTailBins && std::min(quantile, 1 - quantile) < tail_of(i); ++i)
      ++(bin == 0 ? lowest : highest)[i];
  }

  std::array<int64_t, kBins> below{};
  std::partial_sum(bins.begin(), bins.end(), below.begin());
  // The median first, then the quartiles and so on, which makes for the plainest message.
  for (int step = kBins / 2; step > 0; step /= 2) {
    for (int edge = step; edge < kBins; edge += 2 * step) {
      if (auto complaint = test(below[edge - 1], 0, share_of(edge, kBins))) return complaint;
    }
  }
  for (int bin = 0; bin < kBins; ++bin) {
    if (auto complaint = test(bins[bin], share_of(bin, kBins), share_of(bin + 1, kBins)))
      return complaint;
  }
  for (int i = 0; i < kTailBins; ++i) {
    if (auto complaint = test(lowest[i], 0, tail_of(i))) return complaint;
    if (auto complaint = test(highest[i], 1 - tail_of(i), 1)) return complaint;
  }
  return std::nullopt;
}

Complaint test_groups(const Quantiles& quantiles, const Slack& slack, int64_t row_length) {
  for (const int64_t parts : {int64_t{1}, kParts}) {
    if (auto complaint = test_parts(quantiles, slack.most(), parts)) return complaint;
  }
  for (const int64_t period : {int64_t{4}, int64_t{64}, row_length}) {
    if (period < 2 || period > kMostColumns || period >= std::ssize(quantiles.of_draws)) continue;
    if (auto complaint = test_lanes(quantiles, slack.most(), period)) return complaint;
  }
  return std::nullopt;
}

}  // namespace opconform::draws
