#include "reference/families/attention_view.hpp"
#include "reference/families/exponentials.hpp"
#include "reference/families/matrix_unit.hpp"
#include "reference/families/narrow_probabilities.hpp"
#include "reference/families/softmax_mean.hpp"

namespace opconform {
namespace {

/// Up to so many multiply-adds, the range of an output takes its own weights into account.
constexpr int64_t kMostWorkForRanges = 1 << 18;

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

/// The largest contribution that each value of a column of v can make to a mean, and the negated
/// smallest.
struct Column {
  std::vector<SoftmaxMean::Term> upwards;
  std::vector<SoftmaxMean::Term> downwards;
  double slack = 0;
};

/// Nothing unless its values are finite. Without `is_sorted`, it keeps only the largest terms.
std::optional<Column> column(const AttentionView& in, int64_t block, int64_t j,
                             const MeanLoss& loss, bool is_sorted) {
  Column made;
  for (int64_t key = 0; key < in.blocks.keys; ++key) {
    const Ball value = in.v[(block * in.blocks.keys + key) * in.value_width + j];
    if (!(value.reach() * (1 + loss.relative) < 0x1p500)) return std::nullopt;
    made.upwards.push_back({loss.raised(value.high()), static_cast<size_t>(key)});
    made.downwards.push_back({loss.raised(-value.low()), static_cast<size_t>(key)});
    made.slack = std::max(made.slack, loss.absolute * (1 + value.reach()));
  }
  for (std::vector<SoftmaxMean::Term>* terms : {&made.upwards, &made.downwards}) {
    if (in.extra == AttentionExtra::sinks)
      terms->push_back({0, static_cast<size_t>(in.blocks.keys)});
    if (!is_sorted) *terms = {std::ranges::max(*terms, {}, &SoftmaxMean::Term::value)};
    std::ranges::sort(*terms, std::greater(), &SoftmaxMean::Term::value);
  }
  return made;
}

/// Without a `mean`, the weights may be any.
Range range_of(const std::optional<SoftmaxMean>& mean, const Column& column) {
  const auto largest = [&](const std::vector<SoftmaxMean::Term>& terms) {
    return (mean ? mean->largest(terms) : terms.front().value) + column.slack;
  };
  return {-largest(column.downwards), largest(column.upwards)};
}

}  // namespace

bool give_weights(const Row& scores) {
  return std::ranges::all_of(scores, [](Ball x) { return x.value < kInfinity; }) &&
         std::ranges::any_of(scores, [](Ball x) { return x.value > -kInfinity; });
}

void find_attention_ranges(const AttentionView& in, Ranges& ranges) {
  if (in.blocks.keys == 0) return;
  const bool is_small = element_count(in.blocks.pairs) * in.value_width <= kMostWorkForRanges;
  const Row dots = in.dots();
  const MeanLoss loss(
      static_cast<double>(in.blocks.keys + (in.extra == AttentionExtra::sinks ? 1 : 0)));
  for (int64_t block = 0; block < in.blocks.count; ++block) {
    std::vector<std::optional<Column>> columns(in.value_width);
    for (int64_t j = 0; j < in.value_width; ++j) columns[j] = column(in, block, j, loss, is_small);
    for (int64_t i = 0, query = block * in.blocks.queries; i < in.blocks.queries; ++i, ++query) {
      const Row scores = in.scores.of_query(dots, query * in.blocks.keys);
      const bool has_weights = give_weights(scores);
      const auto mean = has_weights && is_small ? std::optional(SoftmaxMean(scores)) : std::nullopt;
      for (int64_t j = 0; j < in.value_width; ++j) {
        ranges[query * in.value_width + j] =
            has_weights && columns[j] ? std::optional(range_of(mean, *columns[j])) : std::nullopt;
      }
    }
  }
}

}  // namespace opconform
