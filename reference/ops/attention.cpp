#include "reference/families/contraction.hpp"
#include "reference/families/elementwise.hpp"
#include "reference/families/exponentials.hpp"
#include "reference/families/matrix_unit.hpp"
#include "reference/families/ranged.hpp"
#include "reference/families/softmax_mean.hpp"
#include "reference/numbers/accumulators.hpp"

namespace opconform::attention_ops {
namespace {

constexpr size_t kQ = 0;
constexpr size_t kK = 1;
constexpr size_t kV = 2;
constexpr size_t kMask = 3;

/// The heads that share a head of k and v form a block: `queries` rows of q against `keys` rows of
/// k and v. A pair is one of each, numbered as in [batch, heads, length, keys].
struct Blocks {
  Shape pairs;
  Shape output;
  int64_t count;
  int64_t queries;
  int64_t keys;

  explicit Blocks(const Call& call) {
    const Shape& q = call.input(kQ).shape;
    const Shape& k = call.input(kK).shape;
    const Shape& v = call.input(kV).shape;
    require(q.size() == 4 && k.size() == 4 && v.size() == 4, "q, k and v must have rank 4");
    require(k[1] > 0 && q[1] % k[1] == 0, "the heads of k must divide those of q");
    require(q[3] > 0, "the width of q must be positive");
    require_shape(call.input(kK), {q[0], k[1], k[2], q[3]}, "k");
    require_shape(call.input(kV), {q[0], k[1], k[2], v[3]}, "v");
    pairs = {q[0], q[1], q[2], k[2]};
    output = {q[0], q[1], q[2], v[3]};
    count = q[0] * k[1];
    queries = q[1] / k[1] * q[2];
    keys = k[2];
  }

  /// For each pair, the dot product of its query's row and its key's.
  [[nodiscard]] Row dots(const Row& of_queries, const Row& of_keys, int64_t width) const {
    Row result(element_count(pairs));
    for (int64_t query = 0; query < count * queries; ++query) {
      for (int64_t key = 0, row = query / queries * keys; key < keys; ++key, ++row) {
        Sum<> sum;
        for (int64_t i = 0; i < width; ++i)
          sum.add_product(of_queries[query * width + i], of_keys[row * width + i]);
        result[query * keys + key] = sum.total();
      }
    }
    return result;
  }

  enum class Over { keys, queries };

  /// For each query, the sum of the keys' rows by the weights of its pairs; or the other way round.
  [[nodiscard]] Row mixed(Over over, const Row& weights, const Row& rows, int64_t width) const {
    const auto [targets, sources, target_stride, source_stride] =
        over == Over::keys ? std::array<int64_t, 4>{queries, keys, keys, 1}
                           : std::array<int64_t, 4>{keys, queries, 1, keys};
    Row result(count * targets * width);
    for (int64_t target = 0; target < count * targets; ++target) {
      const int64_t block = target / targets;
      const int64_t weight = block * queries * keys + target % targets * target_stride;
      for (int64_t j = 0; j < width; ++j) {
        const int64_t column = block * sources * width + j;
        Sum<> sum;
        for (int64_t i = 0; i < sources; ++i)
          sum.add_product(weights[weight + i * source_stride], rows[column + i * width]);
        result[target * width + j] = sum.total();
      }
    }
    return result;
  }
};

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
    relative = of_sum * of_sum * (1 + loss_of_last_steps()) * (1 + weights[0].radius) - 1;
    absolute = 2 * count * (weights[1].radius + sum.underflow + current_arithmetic.function_floor);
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

  [[nodiscard]] Row output() const {
    return blocks_.mixed(Blocks::Over::keys, as_factor(weights(&Exponentials::softmax)), v_,
                         value_width_);
  }

  /// Each output is a mean of a column of v.
  void find_ranges(Ranges& ranges) const {
    if (blocks_.keys == 0) return;
    const Row dots = blocks_.dots(q_, k_, width_);
    const MeanLoss loss(static_cast<double>(blocks_.keys));
    for (int64_t block = 0; block < blocks_.count; ++block) {
      std::vector<std::optional<Column>> columns(value_width_);
      for (int64_t j = 0; j < value_width_; ++j) columns[j] = column(block, j, loss);
      for (int64_t i = 0, query = block * blocks_.queries; i < blocks_.queries; ++i, ++query) {
        const std::optional<SoftmaxMean> mean = mean_by(scores(dots, query * blocks_.keys));
        for (int64_t j = 0; j < value_width_; ++j)
          ranges[query * value_width_ + j] = range_of(mean, columns[j]);
      }
    }
  }

  void gradients(const Upstream& upstream, std::vector<Result>& results) const {
    const Row p = weights(&Exponentials::recomputed_softmax);
    const Row g = operand(upstream.cotangents[0], as_factor);
    results[kV].reals = blocks_.mixed(Blocks::Over::queries, as_factor(p), g, value_width_);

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

    of_scores = prescaled(std::move(of_scores));
    results[kQ].reals = blocks_.mixed(Blocks::Over::keys, of_scores, k_, width_);
    results[kK].reals = blocks_.mixed(Blocks::Over::queries, of_scores, q_, width_);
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

  /// Nothing unless its values are finite.
  [[nodiscard]] std::optional<Column> column(int64_t block, int64_t j, const MeanLoss& loss) const {
    Column made;
    for (int64_t key = 0; key < blocks_.keys; ++key) {
      const Ball value = v_[(block * blocks_.keys + key) * value_width_ + j];
      if (!(value.reach() * (1 + loss.relative) < 0x1p500)) return std::nullopt;
      made.upwards.push_back({loss.raised(value.high()), static_cast<size_t>(key)});
      made.downwards.push_back({loss.raised(-value.low()), static_cast<size_t>(key)});
      made.slack = std::max(made.slack, loss.absolute * (1 + value.reach()));
    }
    std::ranges::sort(made.upwards, std::greater(), &SoftmaxMean::Term::value);
    std::ranges::sort(made.downwards, std::greater(), &SoftmaxMean::Term::value);
    return made;
  }

  /// Nothing if the scores give no weights.
  static std::optional<SoftmaxMean> mean_by(const Row& scores) {
    const bool are_numbers =
        std::ranges::all_of(scores, [](Ball x) { return x.value < kInfinity; });
    const bool all_masked =
        std::ranges::all_of(scores, [](Ball x) { return x.value == -kInfinity; });
    return are_numbers && !all_masked ? std::optional(SoftmaxMean(scores)) : std::nullopt;
  }

  static std::optional<Range> range_of(const std::optional<SoftmaxMean>& mean,
                                       const std::optional<Column>& column) {
    if (!mean || !column) return std::nullopt;
    return Range{-mean->largest(column->downwards) - column->slack,
                 mean->largest(column->upwards) + column->slack};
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
    free_if_too_large(all);
    return all;
  }

  [[nodiscard]] Row weights(Ball (Exponentials::*softmax)(size_t) const) const {
    Row all = blocks_.dots(q_, k_, width_);
    for (int64_t first = 0; first < std::ssize(all); first += blocks_.keys) {
      const Row scores = this->scores(all, first);
      const Exponentials exponentials(scores);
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

/// An independent part is a row of q or of the mask, a head of k, or a column of a head of v.
IndependentParts attention_parts(const Call& call, size_t input) {
  const Blocks blocks(call);
  const Shape& shape = call.input(input).shape;
  if (input == kK || input == kV) {
    const Shape parts{blocks.count, 1, input == kV ? shape[3] : 1};
    return {element_count(parts), broadcast_positions(parts, {blocks.count, blocks.keys, shape[3]}),
            broadcast_positions(parts, {blocks.count, blocks.queries, blocks.output[3]})};
  }
  Shape rows = shape;
  if (!rows.empty()) rows.back() = 1;
  return {element_count(rows), broadcast_positions(rows, shape),
          broadcast_positions(rows, blocks.output)};
}

int64_t attention_work(const Call& call) {
  constexpr int64_t kSoftmax = 8;
  return element_count(Blocks(call).pairs) *
         (call.input(kQ).shape[3] + call.input(kV).shape[3] + kSoftmax);
}

const Definitions definitions{
    ranged({.name = "attention",
            .infer = attention_type,
            .forward = [](const Call& call,
                          Answer& answer) { answer.results[0].reals = Attention(call).output(); },
            .backward = [](const Call& call, const Upstream& upstream,
                           Answer& answer) { Attention(call).gradients(upstream, answer.results); },
            .parts = attention_parts,
            .work = attention_work},
           [](const Call& call, Ranges& ranges) { Attention(call).find_ranges(ranges); })};

}  // namespace
}  // namespace opconform::attention_ops
