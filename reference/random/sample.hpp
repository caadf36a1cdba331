// The draws of any random op, in the one form that the statistical tests read.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "reference/numbers/float_format.hpp"
#include "reference/random/stream.hpp"

namespace opconform::draws {

/// Covers uniforms of 24 bits, a few roundings in float32, and tails that end beyond 4.8 sigma.
inline constexpr double kLeastSlack = 0x1p-20;

/// How far a sound device's distribution function may be from the true one.
struct Slack {
  double everywhere = kLeastSlack;
  /// What rounding the draws adds, and the most that this is as a share of a tail's mass.
  double rounding = 0;
  double share_of_tail = kInfinity;

  [[nodiscard]] double most() const { return everywhere + rounding; }
  [[nodiscard]] double at(double quantile) const {
    const double tail = std::min(quantile, 1 - quantile);
    return tail <= 0 ? 0 : everywhere + std::min(rounding, share_of_tail * tail);
  }
};

/// How often something happened in independent trials.
struct EventCount {
  int64_t count = 0;
  int64_t trials = 0;
  /// The sums of the least and of the greatest chances that a sound device gives it.
  double least = 0;
  double most = 0;

  void add(bool has_happened, double least_chance, double most_chance) {
    count += has_happened ? 1 : 0;
    ++trials;
    least += std::max(least_chance, 0.0);
    most += std::min(most_chance, 1.0);
  }
};

/// The mean of some function of each draw.
struct Moment {
  double expected = 0;
  /// How far a sound device's expectation may be from that.
  double slack = 0;
  /// Bounds on a term's variance, and on its distance from its expectation.
  double variance = 0;
  double reach = 0;
  double total = 0;
};

/// Where each draw lies in its own distribution, from 0 to 1, when the values are put in some
/// order. If a device is right these are independent and uniform, whatever the op.
struct Quantiles {
  /// Names the order in a message. Empty for that of the values themselves.
  std::string order;
  std::vector<double> of_draws;
};

class Sample {
 public:
  Sample(int64_t seed, const std::vector<std::string>& orders, int64_t draws)
      : stream_(seed, Stream::kJudging) {
    for (const std::string& order : orders)
      quantiles.emplace_back(Quantiles{order}).of_draws.reserve(draws);
    labels.reserve(draws);
    surprises.reserve(draws);
  }

  /// Starts a draw. Equal values have equal labels. `chance` is the most that a sound device gives
  /// this value, after the draws before it.
  void add(uint64_t label, double chance) {
    if (chance != last_chance_) last_surprise_ = -std::log(std::min(chance, 1.0));
    last_chance_ = chance;
    labels.push_back(label);
    surprises.push_back(static_cast<float>(last_surprise_));
  }

  /// Places the draw in one order, by the chance of the values before it and its own. It goes
  /// anywhere in its own share, at random, which makes a discrete distribution uniform too.
  void place(double before, double own, size_t order = 0) {
    quantiles[order].of_draws.push_back(
        std::clamp(own == 0 ? before : before + own * stream_.unit(), 0.0, 1.0));
  }
  /// For a draw that says nothing about the distribution.
  void place_anywhere(size_t order = 0) { place(0, 1, order); }

  /// Adds the toss of a coin, whose chance of heads a sound device keeps to within `slack`.
  void add_toss(bool is_heads, double chance, double slack) {
    const double own = is_heads ? chance : 1 - chance;
    add(is_heads ? 1 : 0, own + slack);
    place(is_heads ? 1 - chance : 0, own);
  }

  [[nodiscard]] int64_t size() const { return std::ssize(labels); }

  std::vector<Quantiles> quantiles;
  std::vector<uint64_t> labels;
  std::vector<float> surprises;
  /// By what a message says of the draws, as in "are kept".
  std::map<std::string, EventCount> events;
  /// By their names, as in "mean".
  std::map<std::string, Moment> moments;

 private:
  Stream stream_;
  double last_chance_ = 1;
  double last_surprise_ = 0;
};

}  // namespace opconform::draws
