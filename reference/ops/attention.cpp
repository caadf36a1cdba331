#include "reference/families/aggregate_error.hpp"
#include "reference/families/attention_blocks.hpp"
#include "reference/families/elementwise.hpp"
#include "reference/families/exponentials.hpp"
#include "reference/families/matrix_unit.hpp"
#include "reference/families/narrow_probabilities.hpp"
#include "reference/families/ranged.hpp"
#include "reference/families/softmax_mean.hpp"
#include "reference/numbers/accumulators.hpp"

namespace opconform::attention_ops {
namespace {

using Blocks = AttentionBlocks;

constexpr size_t kQ = Blocks::kQ;
constexpr size_t kK = Blocks::kK;
constexpr size_t kV = Blocks::kV;
constexpr size_t kMask = Blocks::kMask;

/// Up to so many multiply-adds, the range of an output takes its own weights into account.
constexpr int64_t kMostWorkForRanges = 1 << 18;
/// From so many keys on, the weights that vanish are not charged as terms of the sum.
constexpr int64_t kManyKeys = 512;
constexpr double kVanishingWeight = 0x1p-100;

Ball rounded_if_finite(Ball x) { return x.is_finite() && !x.is_exactly(0) ? rounded(x) : x; }

/// q or k, which a kernel may scale before it multiplies them.
Row prescaled(Row factor) {
  for (Ball& element : factor) element = rounded_if_finite(element);
  return as_factor(std::move(factor));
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

/// An input as a matrix unit reads it, `prepared` by as_factor or prescaled.
Row operand(const Tensor& input, Row (*prepared)(Row)) {
  return allowing_for_subnormals(prepared(input.reals), input.reals);
}

/// What rounding does to a mean of `count` values by softmax weights, apart from their scores.
struct MeanLoss {
  /// The share of itself by which a term may be off.
  double relative;
  /// The share of the largest value by which the mean may be off, since small weights are lost.
  double absolute;

  explicit MeanLoss(double count) {
    const StepLoss& sum = current_arithmetic.sum;
    const double of_sum = 1 + 2 * count * sum.relative;
    const Row weights = as_factor({rounded(1), rounded(0x1p-100)});
    const NarrowStorage storage;
    relative = of_sum * of_sum * (1 + loss_of_last_steps()) * (1 + weights[0].radius) *
                   (1 + 3 * storage.relative) -
               1;
    absolute =
        2 * count *
        (weights[1].radius + storage.underflow + sum.underflow + current_arithmetic.function_floor);
  }

  /// The most that a value can count for. Rounding never changes its sign.
  [[nodiscard]] double raised(double value) const {
    return value * (value < 0 ? std::max(1 - relative, 0.0) : 1 + relative);
  }
};

class Attention {
 public:
  explicit Attention(const Call& call)
      : call_(call),
        blocks_(call),
        width_(call.input(kQ).shape[3]),
        value_width_(blocks_.output[3]),
        q_(operand(call.input(kQ), prescaled)),
        k_(operand(call.input(kK), prescaled)),
        v_(operand(call.input(kV), as_factor)),
        scale_(rounded(call.attributes.is_null("scale") ? real::rsqrt(static_cast<double>(width_))
                                                        : call.attributes.real("scale"))),
        mask_(call.has(kMask) ? broadcast_positions(call.input(kMask).shape, blocks_.pairs)
                              : IndexMap{}) {}

  void write_output(Answer& answer) const {
    Row p =
        as_weights(weights(&Exponentials::softmax), blocks_.keys,
                   blocks_.keys >= kManyKeys && has_shuffled_keys() && call_.random.has_input(kV));
    const bool has_vanished = drop_vanishing(p);
    const bool is_random = call_.random.has_input(kV) && blocks_.keys >= kFewestRandomTerms;
    Blocks::Typical typical{has_shuffled_keys() ? kTypicalOfShuffledTerms : kTypicalOfRandomSigns};
    Row& y = answer.results[0].reals =
        blocks_.mixed(Blocks::Over::keys, p, v_, value_width_, deviations_if(is_random),
                      is_random ? &typical : nullptr);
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

  /// Each output is a mean of a column of v.
  void find_ranges(Ranges& ranges) const {
    if (blocks_.keys == 0) return;
    const bool is_small = element_count(blocks_.pairs) * value_width_ <= kMostWorkForRanges;
    const Row dots = blocks_.dots(q_, k_, width_);
    const MeanLoss loss(static_cast<double>(blocks_.keys));
    for (int64_t block = 0; block < blocks_.count; ++block) {
      std::vector<std::optional<Column>> columns(value_width_);
      for (int64_t j = 0; j < value_width_; ++j) columns[j] = column(block, j, loss, is_small);
      for (int64_t i = 0, query = block * blocks_.queries; i < blocks_.queries; ++i, ++query) {
        const Row scores = this->scores(dots, query * blocks_.keys);
        const bool has_weights = give_weights(scores);
        const auto mean =
            has_weights && is_small ? std::optional(SoftmaxMean(scores)) : std::nullopt;
        for (int64_t j = 0; j < value_width_; ++j) {
          ranges[query * value_width_ + j] =
              has_weights && columns[j] ? std::optional(range_of(mean, *columns[j])) : std::nullopt;
        }
      }
    }
  }

  void gradients(const Upstream& upstream, std::vector<Result>& results) const {
    const Row p = weights(&Exponentials::recomputed_softmax);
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
      const Ball mean = hull(over_keys.total(), over_output.total());
      for (int64_t i = first; i < first + blocks_.keys; ++i)
        of_scores[i] = softmax_gradient(p[i], of_scores[i], mean);
    }
    if (call_.has(kMask) && is_float(call_.input(kMask).dtype))
      scatter_add(of_scores, mask_, results[kMask]);

    of_scores = prescaled(as_score_gradients(std::move(of_scores), scale_));
    results[kQ].reals = blocks_.mixed(Blocks::Over::keys, of_scores, k_, width_, kAnySigns);
    results[kK].reals = blocks_.mixed(Blocks::Over::queries, of_scores, q_, width_, over_queries);
    for (const size_t input : {kQ, kK}) {
      for (Ball& element : results[input].reals) element = element * scale_;
    }
  }

 private:
  /// The largest contribution that each value of a column of v can make to a mean, and the negated
  /// smallest.
  struct Column {
    std::vector<SoftmaxMean::Term> upwards;
    std::vector<SoftmaxMean::Term> downwards;
    double slack = 0;
  };

  /// Nothing unless its values are finite. Without `is_sorted`, it keeps only the largest terms.
  [[nodiscard]] std::optional<Column> column(int64_t block, int64_t j, const MeanLoss& loss,
                                             bool is_sorted) const {
    Column made;
    for (int64_t key = 0; key < blocks_.keys; ++key) {
      const Ball value = v_[(block * blocks_.keys + key) * value_width_ + j];
      if (!(value.reach() * (1 + loss.relative) < 0x1p500)) return std::nullopt;
      made.upwards.push_back({loss.raised(value.high()), static_cast<size_t>(key)});
      made.downwards.push_back({loss.raised(-value.low()), static_cast<size_t>(key)});
      made.slack = std::max(made.slack, loss.absolute * (1 + value.reach()));
    }
    for (std::vector<SoftmaxMean::Term>* terms : {&made.upwards, &made.downwards}) {
      if (!is_sorted) *terms = {std::ranges::max(*terms, {}, &SoftmaxMean::Term::value)};
      std::ranges::sort(*terms, std::greater(), &SoftmaxMean::Term::value);
    }
    return made;
  }

  static bool give_weights(const Row& scores) {
    return std::ranges::all_of(scores, [](Ball x) { return x.value < kInfinity; }) &&
           std::ranges::any_of(scores, [](Ball x) { return x.value > -kInfinity; });
  }

  /// Without a `mean`, the weights may be any.
  static Range range_of(const std::optional<SoftmaxMean>& mean, const Column& column) {
    const auto largest = [&](const std::vector<SoftmaxMean::Term>& terms) {
      return (mean ? mean->largest(terms) : terms.front().value) + column.slack;
    };
    return {-largest(column.downwards), largest(column.upwards)};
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

  /// Every order of a query's scores was as likely as the one that they have.
  [[nodiscard]] bool has_shuffled_keys() const {
    return call_.random.has_input(kK) && mask_.empty() && !call_.attributes.flag("causal");
  }

  /// What the mask adds to a pair's score.
  [[nodiscard]] Ball bias(int64_t pair) const {
    if (mask_.empty()) return 0;
    const Tensor& mask = call_.input(kMask);
    if (is_float(mask.dtype)) return mask.reals[mask_[pair]];
    return mask.integers[mask_[pair]].value != 0 ? 0 : -kInfinity;
  }

  /// A kernel may mask by selecting or by adding, which differ on a score that is not finite.
  [[nodiscard]] Ball score(Ball dot, Ball bias, bool in_future) const {
    if (std::isinf(dot.value)) return unconstrained(dot.value);
    if (in_future || bias.value == -kInfinity)
      return dot.is_finite() && bias.value < kInfinity ? -kInfinity : unconstrained(-kInfinity);
    // Kernels multiply by log2(e) for the sake of exp2.
    return rounded_if_finite(rounded_if_finite(dot * scale_ + bias));
  }

  /// The scores of one query, whose pairs start at `first`.
  [[nodiscard]] Row scores(const Row& dots, int64_t first) const {
    const bool causal = call_.attributes.flag("causal");
    const int64_t row = first / blocks_.keys % blocks_.pairs[2];
    Row all(blocks_.keys);
    for (int64_t key = 0; key < blocks_.keys; ++key)
      all[key] = score(dots[first + key], bias(first + key), causal && key > row);
    if (!mask_.empty()) hide_lowest(dots, first, all);
    free_if_too_large(all);
    return all;
  }

  /// Models hide a key by adding the lowest float. Whether or not that overflows, the key's weight
  /// is zero beside any key with an ordinary score.
  void hide_lowest(const Row& dots, int64_t first, Row& scores) const {
    constexpr double kOrdinary = 1e30;
    if (std::ranges::none_of(scores, [](Ball x) { return x.reach() < kOrdinary; })) return;
    for (int64_t key = 0; key < blocks_.keys; ++key) {
      if (scores[key].is_unconstrained() && bias(first + key).high() < -1e8 * kOrdinary &&
          (dots[first + key] * scale_).reach() < kOrdinary)
        scores[key] = -kInfinity;
    }
  }

  [[nodiscard]] Row weights(Ball (Exponentials::*softmax)(size_t) const) const {
    Row all = blocks_.dots(q_, k_, width_);
    for (int64_t first = 0; first < std::ssize(all); first += blocks_.keys) {
      const Row scores = this->scores(all, first);
      const Exponentials exponentials(scores, has_shuffled_keys());
      const bool is_clean = std::ranges::none_of(
          scores, [](Ball x) { return x.is_unconstrained() || !(x.value < kInfinity); });
      for (size_t key = 0; key < scores.size(); ++key) {
        const bool masked = is_clean && scores[key].value == -kInfinity;
        all[first + key] = masked ? 0 : (exponentials.*softmax)(key);
      }
    }
    return all;
  }

  const Call& call_;
  Blocks blocks_;
  int64_t width_;
  int64_t value_width_;
  Row q_;
  Row k_;
  Row v_;
  Ball scale_;
  IndexMap mask_;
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

const Definitions definitions{ranged(
    {.name = "attention",
     .infer = attention_type,
     .forward = [](const Call& call, Answer& answer) { Attention(call).write_output(answer); },
     .backward = [](const Call& call, const Upstream& upstream,
                    Answer& answer) { Attention(call).gradients(upstream, answer.results); },
     .parts = [](const Call& call, size_t input) { return Blocks(call).parts(call, input); },
     .work = attention_work,
     .intermediates = [](const Call& call) { return per_pair(call, 4); },
     .slice_axes = [](const Call& call) { return Blocks(call).slice_axes(call); }},
    [](const Call& call, Ranges& ranges) { Attention(call).find_ranges(ranges); })};

}  // namespace
}  // namespace opconform::attention_ops
