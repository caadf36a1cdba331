#include "reference/families/attention_scores.hpp"

#include "reference/numbers/functions.hpp"

namespace opconform {
namespace {

int64_t window_side(const Attributes& attributes, const char* name) {
  if (attributes.find(name) == nullptr) return INT64_MAX;
  const int64_t keys = attributes.integer(name);
  require(keys >= -1, "a side of the window is a number of keys, or -1 for no limit");
  return keys == -1 ? INT64_MAX : keys;
}

/// With narrow steps, a kernel may round the maximum that it subtracts from a score, but not the
/// score. Their difference can then overflow the exponential.
void free_if_too_large(Row& scores) {
  const Precision& precision = current_arithmetic.precision;
  if (!precision.relaxations.has(Relaxation::narrow_intermediates)) return;
  const FloatFormat& format = format_of(precision.storage);
  Ball& largest = *std::ranges::max_element(scores, {}, &Ball::value);
  if (largest.is_finite() && std::abs(largest.value) * format.epsilon > std::log(format.largest))
    largest = unconstrained(largest.value);
}

}  // namespace

KeyBand::KeyBand(const Attributes& attributes, int64_t queries, int64_t keys)
    : left_(window_side(attributes, "window_left")),
      right_(window_side(attributes, "window_right")) {
  if (attributes.flag("causal")) right_ = 0;
  if (attributes.find("bottom_right") != nullptr && attributes.flag("bottom_right"))
    shift_ = keys - queries;
}

std::optional<double> softcap_of(const Attributes& attributes) {
  if (attributes.find("softcap") == nullptr || attributes.is_null("softcap")) return std::nullopt;
  const double cap = attributes.real("softcap");
  require(cap > 0 && cap < kInfinity, "softcap must be positive and finite");
  return cap;
}

void check_score_attributes(const Attributes& attributes) {
  for (const char* side : {"window_left", "window_right"}) window_side(attributes, side);
  softcap_of(attributes);
}

AttentionScores::AttentionScores(const Call& call, const AttentionBlocks& blocks,
                                 AttentionExtra extra)
    : call_(call),
      extra_(extra),
      queries_(blocks.pairs[2]),
      keys_(blocks.keys),
      band_(call.attributes, queries_, keys_),
      scale_(rounded(call.attributes.is_null("scale")
                         ? real::rsqrt(static_cast<double>(call.input(0).shape[3]))
                         : call.attributes.real("scale"))) {
  if (const auto cap = softcap_of(call.attributes)) softcap_ = rounded(*cap);
  if (call.has(AttentionBlocks::kMask))
    mask_ = broadcast_positions(call.input(AttentionBlocks::kMask).shape, blocks.pairs);
  if (!is_input(extra)) return;
  // The variants on sequences give [heads, queries].
  Shape given = call.input(kPerHead).shape;
  given.resize(2, 1);
  per_head_ = broadcast_positions(given, {blocks.pairs[0], blocks.pairs[1], queries_});
}

Row AttentionScores::of_query(const Row& dots, int64_t first) const {
  const int64_t query = first / keys_;
  const int64_t row = query % queries_;
  Row all(keys_);
  for (int64_t key = 0; key < keys_; ++key) {
    Ball added = bias(first + key);
    if (extra_ == AttentionExtra::slopes) added = added + alibi(query, key);
    all[key] = score(dots[first + key], added, band_.hides(row, key));
  }
  if (!mask_.empty()) hide_lowest(dots, first, all);
  if (extra_ == AttentionExtra::sinks) all.push_back(sink(query));
  free_if_too_large(all);
  return all;
}

void AttentionScores::through_softcap(const Row& dots, Row& gradients) const {
  for (size_t pair = 0; softcap_ && pair < gradients.size(); ++pair) {
    if (gradients[pair].is_exactly(0)) continue;
    // A kernel may find the tanh again from the capped score.
    const Ball tanh = *softcap_ * real::tanh(dots[pair] * scale_ / *softcap_) / *softcap_;
    gradients[pair] = gradients[pair] * (1 - tanh * tanh);
  }
}

bool AttentionScores::are_shuffled() const {
  return call_.random.has_input(AttentionBlocks::kK) && mask_.empty() && !band_.hides_any() &&
         !is_input(extra_);
}

/// What the mask adds to a pair's score.
Ball AttentionScores::bias(int64_t pair) const {
  if (mask_.empty()) return 0;
  const Tensor& mask = call_.input(AttentionBlocks::kMask);
  if (is_float(mask.dtype)) return mask.reals[mask_[pair]];
  return mask.integers[mask_[pair]].value != 0 ? 0 : -kInfinity;
}

/// A softmax ignores what all its scores share, so causal kernels add the slope times the key's own
/// position. Their steps then round at that size, however close the key is to the query.
Ball AttentionScores::alibi(int64_t query, int64_t key) const {
  constexpr double kRoundings = 4;
  const Ball slope = call_.input(kPerHead).reals[per_head_[query]];
  const int64_t distance = std::abs(band_.position(query % queries_) - key);
  Ball penalty = slope * constant(static_cast<double>(distance));
  penalty.radius +=
      kRoundings * current_arithmetic.step.relative * slope.reach() * static_cast<double>(keys_);
  return -penalty;
}

/// A kernel may attend without the sink, and then compare it with the logsumexp of the scores.
Ball AttentionScores::sink(int64_t query) const {
  Ball score = rounded_if_finite(rounded_if_finite(call_.input(kPerHead).reals[per_head_[query]]));
  score.radius += rounded(real::log(static_cast<double>(keys_))).radius;
  return score;
}

/// A kernel may mask by selecting or by adding, which differ on a score that is not finite.
Ball AttentionScores::score(Ball dot, Ball bias, bool is_hidden) const {
  if (std::isinf(dot.value)) return unconstrained(dot.value);
  if (is_hidden || bias.value == -kInfinity)
    return dot.is_finite() && bias.value < kInfinity ? -kInfinity : unconstrained(-kInfinity);
  const Ball scaled = softcap_ ? *softcap_ * real::tanh(dot * scale_ / *softcap_) : dot * scale_;
  // Kernels multiply by log2(e) for the sake of exp2.
  return rounded_if_finite(rounded_if_finite(scaled + bias));
}

/// Models hide a key by adding the lowest float. Whether or not that overflows, the key's weight
/// is zero beside any key with an ordinary score.
void AttentionScores::hide_lowest(const Row& dots, int64_t first, Row& scores) const {
  constexpr double kOrdinary = 1e30;
  if (std::ranges::none_of(scores, [](Ball x) { return x.reach() < kOrdinary; })) return;
  for (int64_t key = 0; key < keys_; ++key) {
    if (scores[key].is_unconstrained() && bias(first + key).high() < -1e8 * kOrdinary &&
        (dots[first + key] * scale_).reach() < kOrdinary)
      scores[key] = -kInfinity;
  }
}

}  // namespace opconform
