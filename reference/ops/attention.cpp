#include "reference/families/aggregate_error.hpp"
#include "reference/families/attention_view.hpp"
#include "reference/families/elementwise.hpp"
#include "reference/families/exponentials.hpp"
#include "reference/families/matrix_unit.hpp"
#include "reference/families/narrow_probabilities.hpp"
#include "reference/families/ranged.hpp"
#include "reference/numbers/accumulators.hpp"

namespace opconform::attention_ops {
namespace {

using Blocks = AttentionBlocks;
using Extra = AttentionExtra;

constexpr size_t kQ = Blocks::kQ;
constexpr size_t kK = Blocks::kK;
constexpr size_t kV = Blocks::kV;
constexpr size_t kMask = Blocks::kMask;

/// From so many keys on, the weights that vanish are not charged as terms of the sum.
constexpr int64_t kManyKeys = 512;
constexpr double kVanishingWeight = 0x1p-100;

/// q or k, which a kernel may scale before it multiplies them.
Row prescaled(Row factor) {
  for (Ball& element : factor) element = rounded_if_finite(element);
  return as_factor(std::move(factor));
}

/// An input as a matrix unit reads it, `prepared` by as_factor or prescaled.
Row operand(const Tensor& input, Row (*prepared)(Row)) {
  return allowing_for_subnormals(prepared(input.reals), input.reals);
}

/// Kernels work in base 2, and may add up weights that they have rounded for the product.
Ball stored_logsumexp(Ball logsumexp, int64_t keys) {
  const NarrowStorage storage;
  logsumexp.radius += 2 * (storage.relative + static_cast<double>(keys) * storage.underflow);
  return rounded_if_finite(rounded_if_finite(logsumexp));
}

Ball unclean_logsumexp(const Row& scores) {
  const bool is_free = std::ranges::any_of(scores, &Ball::is_unconstrained);
  return !is_free && std::ranges::any_of(scores, is_exact_nan) ? kNaN : unconstrained(kNaN);
}

class Attention {
 public:
  Attention(const Call& call, Extra extra)
      : call_(call),
        extra_(extra),
        blocks_(call),
        width_(call.input(kQ).shape[3]),
        value_width_(blocks_.output[3]),
        q_(operand(call.input(kQ), prescaled)),
        k_(operand(call.input(kK), prescaled)),
        v_(operand(call.input(kV), as_factor)),
        scores_(call, blocks_, extra) {}

  [[nodiscard]] AttentionView view() const {
    return {call_, extra_, blocks_, scores_, q_, k_, v_, value_width_};
  }

  void write_output(Answer& answer) const {
    Weights all = weights(&Exponentials::softmax);
    if (extra_ == Extra::lse) answer.results[1].reals = std::move(all.logsumexps);
    Row p = as_weights(
        std::move(all.of_pairs), blocks_.keys,
        blocks_.keys >= kManyKeys && scores_.are_shuffled() && call_.random.has_input(kV));
    let_float32_subnormals_vanish(p);
    const bool has_vanished = drop_vanishing(p);
    const bool is_random = call_.random.has_input(kV) && blocks_.keys >= kFewestRandomTerms;
    Blocks::Typical typical{scores_.are_shuffled() ? kTypicalOfShuffledTerms
                                                   : kTypicalOfRandomSigns};
    Row& y = answer.results[0].reals =
        blocks_.mixed(Blocks::Over::keys, p, v_, value_width_, deviations_if(is_random),
                      is_random ? &typical : nullptr);
    free_nans_of_free_rows(p, y);
    accept_limits_at_infinity(view(), answer.results[0]);
    accept_narrow_overflow(view(), answer.results[0]);
    if (has_vanished) {
      const double slack = kVanishingWeight * static_cast<double>(blocks_.keys) *
                           std::ranges::max(v_, {}, &Ball::reach).reach();
      for (Ball& element : y) element.radius += element.is_finite() ? slack : 0;
    }
    // The queries of a block may all look at the same keys, and then share their errors.
    if (is_random)
      check_aggregate_error(answer, 0, blocks_.count * value_width_,
                            [&](int64_t i) { return typical.sums[i]; });
  }

  void gradients(const Upstream& upstream, std::vector<Result>& results) const {
    Weights all = weights(&Exponentials::recomputed_softmax);
    const Row& p = all.of_pairs;
    const Row g = operand(upstream.cotangents[0], as_factor);
    // The sign of a query's row of cotangents is the sign of all its terms.
    const Deviations over_queries = deviations_if(call_.random.cotangents);
    results[kV].reals = blocks_.mixed(Blocks::Over::queries, as_weights(p, blocks_.keys), g,
                                      value_width_, over_queries);

    Row of_scores = blocks_.dots(g, v_, value_width_);
    for (int64_t query = 0; query < blocks_.count * blocks_.queries; ++query) {
      const int64_t first = query * blocks_.keys;
      Sum<> over_keys;
      for (int64_t i = first; i < first + blocks_.keys; ++i)
        over_keys.add_product(p[i], of_scores[i]);
      // Flash attention takes the same sum from the stored output.
      Sum<> over_output;
      for (int64_t i = query * value_width_; i < (query + 1) * value_width_; ++i)
        over_output.add_product(g[i], upstream.outputs[0].reals[i]);
      Ball mean = hull(over_keys.total(), over_output.total());
      if (extra_ == Extra::sinks) all.of_sinks[query] = -all.of_sinks[query] * mean;
      if (extra_ == Extra::lse) mean = mean - upstream.cotangents[1].reals[query];
      for (int64_t i = first; i < first + blocks_.keys; ++i)
        of_scores[i] = softmax_gradient(p[i], of_scores[i], mean);
    }
    if (call_.has(kMask) && is_float(call_.input(kMask).dtype))
      scatter_add(of_scores, scores_.mask_positions(), results[kMask]);
    if (extra_ == Extra::sinks)
      scatter_add(all.of_sinks, scores_.head_positions(), results[AttentionScores::kPerHead]);
    if (softcap_of(call_.attributes))
      scores_.through_softcap(blocks_.dots(q_, k_, width_), of_scores);

    of_scores = prescaled(as_score_gradients(std::move(of_scores), scores_.scale()));
    results[kQ].reals = blocks_.mixed(Blocks::Over::keys, of_scores, k_, width_, kAnySigns);
    results[kK].reals = blocks_.mixed(Blocks::Over::queries, of_scores, q_, width_, over_queries);
    for (const size_t input : {kQ, kK}) {
      for (Ball& element : results[input].reals) element = element * scores_.scale();
    }
  }

 private:
  /// A hidden key whose score is not finite leaves its query's weights free. A kernel that skips
  /// that key never meets a NaN in its value either.
  void free_nans_of_free_rows(const Row& weights, Row& output) const {
    for (int64_t first = 0; first < std::ssize(output); first += value_width_) {
      const auto row = std::span(output).subspan(first, value_width_);
      const auto own =
          std::span(weights).subspan(first / value_width_ * blocks_.keys, blocks_.keys);
      if (std::ranges::any_of(row, is_exact_nan) &&
          std::ranges::any_of(own, &Ball::is_unconstrained))
        std::ranges::fill(row, unconstrained(kNaN));
    }
  }

  /// A float16 kernel may flush the float32 in which it computes. Only an infinite value shows
  /// that.
  void let_float32_subnormals_vanish(Row& weights) const {
    if (current_arithmetic.precision.storage != DType::float16 ||
        std::ranges::all_of(v_, &Ball::is_finite))
      return;
    const double smallest = format_of(DType::float32).smallest_normal;
    for (Ball& p : weights) {
      if (p.is_finite() && p.low() < smallest) p.radius = std::max(p.radius, p.value);
    }
  }

  /// Sets to zero the weights that are too small to be rounded at all. False if there are none.
  bool drop_vanishing(Row& weights) const {
    if (blocks_.keys < kManyKeys || v_.empty() || !std::ranges::all_of(v_, &Ball::is_finite))
      return false;
    bool any = false;
    for (Ball& p : weights) {
      if (!(p.reach() > 0 && p.reach() < kVanishingWeight)) continue;
      p = 0;
      any = true;
    }
    return any;
  }

  /// Each pair's weight, and for each query the weight of its sink and the logsumexp of its scores.
  struct Weights {
    Row of_pairs;
    Row of_sinks;
    Row logsumexps;
  };

  [[nodiscard]] Weights weights(Ball (Exponentials::*softmax)(size_t) const) const {
    const int64_t queries = blocks_.count * blocks_.queries;
    Weights all{blocks_.dots(q_, k_, width_), Row(extra_ == Extra::sinks ? queries : 0),
                Row(extra_ == Extra::lse ? queries : 0, -kInfinity)};
    for (int64_t query = 0; query < queries && blocks_.keys > 0; ++query) {
      const int64_t first = query * blocks_.keys;
      const Row scores = scores_.of_query(all.of_pairs, first);
      const Exponentials exponentials(scores, scores_.are_shuffled());
      const bool is_clean = std::ranges::none_of(
          scores, [](Ball x) { return x.is_unconstrained() || !(x.value < kInfinity); });
      for (int64_t key = 0; key < blocks_.keys; ++key) {
        const bool masked = is_clean && scores[key].value == -kInfinity;
        all.of_pairs[first + key] = masked ? 0 : (exponentials.*softmax)(key);
      }
      if (extra_ == Extra::sinks) all.of_sinks[query] = (exponentials.*softmax)(blocks_.keys);
      if (extra_ != Extra::lse) continue;
      if (!is_clean) {
        all.logsumexps[query] = unclean_logsumexp(scores);
      } else if (give_weights(scores)) {
        all.logsumexps[query] = stored_logsumexp(exponentials.logsumexp(), blocks_.keys);
      }
    }
    return all;
  }

  const Call& call_;
  Extra extra_;
  Blocks blocks_;
  int64_t width_;
  int64_t value_width_;
  Row q_;
  Row k_;
  Row v_;
  AttentionScores scores_;
};

OutputTypes attention_type(const Call& call) {
  const Tensor& q = call.input(kQ);
  require(is_float(q.dtype), "q must be a float");
  for (const size_t input : {kK, kV}) require_same_dtype(q, call.input(input));
  const Blocks blocks(call);
  if (call.has(kMask)) {
    if (call.input(kMask).dtype != DType::boolean) require_same_dtype(q, call.input(kMask));
    require(broadcast(call.input(kMask).shape, blocks.pairs) == blocks.pairs,
            "mask must broadcast to [batch, heads, length, keys]");
  }
  check_score_attributes(call.attributes);
  return {{q.dtype, blocks.output}};
}

/// So much for each pair of a query and a key.
int64_t per_pair(const Call& call, int64_t cost) {
  const Blocks blocks(call);
  return saturating_product(saturating_product(blocks.count * blocks.queries, blocks.keys), cost);
}

int64_t attention_work(const Call& call) {
  constexpr int64_t kSoftmax = 8;
  return per_pair(call, call.input(kQ).shape.back() + call.input(kV).shape.back() + kSoftmax);
}

/// An additive mask hides keys with -inf. Kernels differ on the gradients of a query that it leaves
/// no key.
bool only_hides_keys(const Call& call, size_t input) {
  if (input != kMask) return false;
  const Row& mask = call.input(kMask).reals;
  if (!std::ranges::all_of(mask, [](Ball x) { return x.value < kInfinity; })) return false;
  const Blocks blocks(call);
  const IndexMap positions = broadcast_positions(call.input(kMask).shape, blocks.pairs);
  const KeyBand band(call.attributes, blocks.pairs[2], blocks.keys);
  for (int64_t query = 0; query < blocks.count * blocks.queries; ++query) {
    bool sees_any = false;
    for (int64_t key = 0; key < blocks.keys && !sees_any; ++key) {
      sees_any = !band.hides(query % blocks.pairs[2], key) &&
                 mask[positions[query * blocks.keys + key]].value > -kInfinity;
    }
    if (!sees_any) return false;
  }
  return true;
}

std::vector<SliceAxis> slice_axes(const Call& call, Extra extra) {
  const Blocks blocks(call);
  const KeyBand band(call.attributes, blocks.pairs[2], blocks.keys);
  return blocks.slice_axes(call, band.hides_any() || extra == Extra::slopes);
}

Op attention(Extra extra) {
  Op op{.name = "attention",
        .infer = attention_type,
        .work = attention_work,
        .only_hides = only_hides_keys};
  op.forward = [=](const Call& call, Answer& answer) {
    Attention(call, extra).write_output(answer);
  };
  op.backward = [=](const Call& call, const Upstream& upstream, Answer& answer) {
    Attention(call, extra).gradients(upstream, answer.results);
  };
  op.parts = [](const Call& call, size_t input) { return Blocks(call).parts(call, input); };
  op.intermediates = [](const Call& call) { return per_pair(call, 4); };
  op.slice_axes = [=](const Call& call) { return slice_axes(call, extra); };
  return ranged(with_attention_extra(std::move(op), extra, AttentionScores::kPerHead),
                [=](const Call& call, Ranges& ranges) {
                  find_attention_ranges(Attention(call, extra).view(), ranges);
                });
}

const Definitions definitions{attention(Extra::none), attention(Extra::slopes),
                              attention(Extra::sinks), attention(Extra::lse),
                              with_float8_keys(attention(Extra::none), kMask + 1, 1)};

}  // namespace
}  // namespace opconform::attention_ops
