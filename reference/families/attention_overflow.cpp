#include "reference/families/attention_view.hpp"

namespace opconform {
namespace {

/// For each column of `values`, the largest magnitude that its sum reaches as the keys come in
/// order, each weighted by the exponential of its score less the largest score so far.
std::vector<double> peaks_of_online_sums(const Row& scores, const Ball* values, int64_t width) {
  std::vector<double> sums(width);
  std::vector<double> peaks(width);
  double largest = -kInfinity;
  for (size_t key = 0; key < scores.size(); ++key) {
    if (!scores[key].is_finite()) continue;
    const double decay = std::exp(std::min(largest - scores[key].value, 0.0));
    largest = std::max(largest, scores[key].value);
    const double weight = std::exp(scores[key].value - largest);
    for (int64_t j = 0; j < width; ++j) {
      sums[j] = sums[j] * decay + weight * values[key * width + j].value;
      peaks[j] = std::max(peaks[j], std::abs(sums[j]));
    }
  }
  return peaks;
}

/// Without the sink, which has no value.
Row scores_of_keys(const AttentionView& in, const Row& dots, int64_t query) {
  Row row = in.scores.of_query(dots, query * in.blocks.keys);
  row.resize(in.blocks.keys);
  return row;
}

}  // namespace

void accept_limits_at_infinity(const AttentionView& in, Result& output) {
  if (!in.call.has(AttentionBlocks::kMask) ||
      std::ranges::count(in.call.input(AttentionBlocks::kMask).reals, kInfinity, &Ball::value) == 0)
    return;
  const Row dots = in.dots();
  for (int64_t query = 0; query < in.blocks.count * in.blocks.queries; ++query) {
    const Row row = scores_of_keys(in, dots, query);
    if (std::ranges::count(row, kInfinity, &Ball::value) != 1 ||
        std::ranges::any_of(row, is_exact_nan))
      continue;
    const int64_t key = query / in.blocks.queries * in.blocks.keys +
                        (std::ranges::find(row, kInfinity, &Ball::value) - row.begin());
    for (int64_t j = 0; j < in.value_width; ++j)
      output.also_accept(query * in.value_width + j, in.v[key * in.value_width + j]);
  }
}

void accept_narrow_overflow(const AttentionView& in, Result& output) {
  const FloatFormat& format = *current_arithmetic.sum.format;
  if (format.bits >= 32 || in.v.empty()) return;
  const double limit = format.largest * (1 - 4 * format.epsilon);
  if (std::ranges::max(in.v, {}, &Ball::reach).reach() * static_cast<double>(in.blocks.keys) <
      limit)
    return;
  const Row dots = in.dots();
  for (int64_t query = 0; query < in.blocks.count * in.blocks.queries; ++query) {
    const Ball* value = &in.v[query / in.blocks.queries * in.blocks.keys * in.value_width];
    const std::vector<double> peaks =
        peaks_of_online_sums(scores_of_keys(in, dots, query), value, in.value_width);
    for (int64_t j = 0; j < in.value_width; ++j) {
      if (!(peaks[j] > limit && peaks[j] < kInfinity)) continue;
      for (const double overflow : {kInfinity, -kInfinity, kNaN})
        output.also_accept(query * in.value_width + j, Ball(overflow));
    }
  }
}

}  // namespace opconform
