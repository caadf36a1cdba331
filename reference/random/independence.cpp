#include "reference/random/independence.hpp"

#include <fmt/format.h>

#include <bit>
#include <numeric>
#include <set>

#include "reference/random/tail_bounds.hpp"

namespace opconform::draws {
namespace {

constexpr int64_t kEveryLagTo = 32;
constexpr int kWordBits = 64;

std::set<int64_t> lags_in(const Shape& shape) {
  const int64_t size = element_count(shape);
  std::set<int64_t> lags;
  for (int64_t lag = 1; lag <= kEveryLagTo; ++lag) lags.insert(lag);
  for (int64_t lag = kEveryLagTo; lag < size; lag *= 2) lags.insert({lag, lag + lag / 2});
  for (const int64_t stride : dense_strides(shape))
    lags.insert({stride, stride + 1, std::max<int64_t>(stride - 1, 1), 2 * stride});
  // Fewer pairs than this could all agree by chance.
  std::erase_if(lags, [&](int64_t lag) { return size - lag < kWordBits; });
  return lags;
}

/// One fair coin for each draw.
class Coins {
 public:
  template <class IsHeads>
  Coins(const std::vector<double>& quantiles, IsHeads is_heads)
      : size_(std::ssize(quantiles)), words_(size_ / kWordBits + 2) {
    for (size_t i = 0; i < quantiles.size(); ++i)
      words_[i / kWordBits] |= uint64_t{is_heads(quantiles[i])} << i % kWordBits;
  }

  /// Pairs are compared a word at a time, so the last few are left out.
  [[nodiscard]] int64_t pairs(int64_t lag) const { return (size_ - lag) / kWordBits * kWordBits; }

  [[nodiscard]] int64_t agreements(int64_t lag) const {
    const uint64_t* later = words_.data() + lag / kWordBits;
    const int64_t shift = lag % kWordBits;
    int64_t count = 0;
    for (int64_t i = 0, end = pairs(lag) / kWordBits; i < end; ++i) {
      const uint64_t shifted = later[i] >> shift | later[i + 1] << 1 << (kWordBits - 1 - shift);
      count += std::popcount(~(words_[i] ^ shifted));
    }
    return count;
  }

 private:
  int64_t size_;
  std::vector<uint64_t> words_;
};

/// Where stretches of draws start, by their hash.
class Stretches {
 public:
  explicit Stretches(uint64_t count)
      : slots_(std::bit_ceil(4 * count)), shift_(std::countl_zero(slots_.size()) + 1) {}

  /// The start of the first stretch that had this hash, or -1. With `keeps`, this may be that one.
  int64_t look_up(uint64_t hash, int64_t start, bool keeps) {
    size_t at = hash >> shift_;
    while (slots_[at].start >= 0 && slots_[at].hash != hash) at = (at + 1) & (slots_.size() - 1);
    const int64_t found = slots_[at].start;
    if (found < 0 && keeps) slots_[at] = {hash, start};
    return found;
  }

 private:
  struct Slot {
    uint64_t hash = 0;
    int64_t start = -1;
  };
  std::vector<Slot> slots_;
  int shift_;
};

}  // namespace

// Whatever came before it, a draw agrees with an earlier one as often as a fair coin would. So
// Chernoff's bound holds, although the pairs overlap.
Complaint test_lags(const Quantiles& quantiles, const Slack& slack, const Shape& shape) {
  const std::set<int64_t> lags = lags_in(shape);
  const auto test = [&](const Coins& coins, double room, const char* what) -> Complaint {
    for (const int64_t lag : lags) {
      const int64_t count = coins.agreements(lag);
      if (is_plausible_count(count, coins.pairs(lag), 0.5 - room, 0.5 + room)) continue;
      return fmt::format(
          "that are not independent: of those {} apart, {} {}{}, want about 50%", lag,
          as_percentage(static_cast<double>(count) / static_cast<double>(coins.pairs(lag))), what,
          quantiles.order);
    }
    return std::nullopt;
  };
  const auto is_high = [](double quantile) { return quantile >= 0.5; };
  const auto is_outer = [](double quantile) { return std::abs(quantile - 0.5) > 0.25; };
  if (auto complaint =
          test({quantiles.of_draws, is_high}, slack.most(), "lie on the same side of the median"))
    return complaint;
  return test({quantiles.of_draws, is_outer}, 2 * slack.most(),
              "lie both inside or both outside the quartiles");
}

// Given the draws before it, a stretch can repeat a particular earlier one in only one way, whose
// surprise is the sum of its draws'. There are fewer than size^2 such pairs.
Complaint test_repeats(const Sample& sample) {
  const std::vector<uint64_t>& labels = sample.labels;
  const std::vector<float>& surprises = sample.surprises;
  const auto size = static_cast<double>(sample.size());
  const double needed = kSurprise + 2 * std::log(size);
  const double total = std::accumulate(surprises.begin(), surprises.end(), 0.0);
  // Most stretches of this length are surprising enough.
  const double typical = std::ceil(1.25 * needed * size / total);
  if (!(total > 0 && typical < size)) return std::nullopt;
  const auto length = static_cast<int64_t>(typical);

  constexpr uint64_t kBase = 0x9fb21c651e98df25;
  // The labels of floats differ only in their high bits.
  const auto term = [&](int64_t i) { return (labels[i] ^ labels[i] >> 32) * kBase; };
  uint64_t weight_of_first = 1;
  for (int64_t i = 1; i < length; ++i) weight_of_first *= kBase;
  // Only one stretch in `length` is kept, and every stretch is looked up.
  Stretches kept(sample.size() / length + 1);
  uint64_t hash = 0;
  double surprise = 0;
  for (int64_t last = 0, next_kept = 0; last < sample.size(); ++last) {
    hash = hash * kBase + term(last);
    surprise += surprises[last];
    const int64_t start = last + 1 - length;
    if (start < 0) continue;
    const int64_t earlier = kept.look_up(hash, start, start == next_kept);
    if (start == next_kept) next_kept += length;
    if (earlier >= 0 && surprise >= needed &&
        std::equal(&labels[earlier], &labels[earlier] + length, &labels[start]))
      return fmt::format("that are not independent: the {} from {} on repeat those from {} on",
                         length, start, earlier);
    hash -= term(start) * weight_of_first;
    surprise -= surprises[start];
  }
  return std::nullopt;
}

}  // namespace opconform::draws
