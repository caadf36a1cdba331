#include "reference/families/attention_blocks.hpp"

#include "reference/families/product_sums.hpp"
#include "reference/families/slice_axes.hpp"

namespace opconform {

AttentionBlocks::AttentionBlocks(const Call& call) {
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

Row AttentionBlocks::dots(const Row& of_queries, const Row& of_keys, int64_t width) const {
  Row result(element_count(pairs));
  for (int64_t block = 0; block < count; ++block) {
    Ball* first = result.data() + block * queries * keys;
    ProductSums({of_keys.data() + block * keys * width, keys, width}, false)
        .for_each_sum({of_queries.data() + block * queries * width, queries, width},
                      [&](int64_t query, int64_t key, const Sum<>& sum) {
                        first[query * keys + key] = sum.total();
                      });
  }
  return result;
}

Row AttentionBlocks::mixed(Over over, const Row& weights, const Row& rows, int64_t width,
                           Deviations deviations, Typical* typical) const {
  const auto [targets, sources] =
      over == Over::keys ? std::array{queries, keys} : std::array{keys, queries};
  Row result(count * targets * width);
  if (typical != nullptr) typical->sums.resize(result.size());
  for (int64_t block = 0; block < count; ++block) {
    const Lines by_query{weights.data() + block * queries * keys, queries, keys};
    const Lines mixed_rows{rows.data() + block * sources * width, sources, width};
    const int64_t first = block * targets * width;
    ProductSums(mixed_rows.transposed(),
                deviations.count < kInfinity && sources >= kFewestRandomTerms)
        .for_each_sum(over == Over::keys ? by_query : by_query.transposed(),
                      [&](int64_t target, int64_t j, const Sum<>& sum) {
                        const int64_t position = first + target * width + j;
                        result[position] = sum.total_within(deviations);
                        if (typical != nullptr)
                          typical->sums[position] = sum.total_within(typical->deviations);
                      });
  }
  return result;
}

// An independent part is a row of q or of the mask, a head of k, or a column of a head of v.
IndependentParts AttentionBlocks::parts(const Call& call, size_t input) const {
  const Shape& shape = call.input(input).shape;
  if (input == kK || input == kV) {
    const Shape parts{count, 1, input == kV ? shape[3] : 1};
    return {element_count(parts), broadcast_positions(parts, {count, keys, shape[3]}),
            broadcast_positions(parts, {count, queries, output[3]})};
  }
  Shape rows = shape;
  if (!rows.empty()) rows.back() = 1;
  return {element_count(rows), broadcast_positions(rows, shape), broadcast_positions(rows, output)};
}

// The batch, the blocks, the queries unless their position counts, and the columns of v.
std::vector<SliceAxis> AttentionBlocks::slice_axes(const Call& call, bool position_counts) const {
  std::vector<SliceAxis> axes{{pairs[0], {0, 0, 0}, 0}, {call.input(kK).shape[1], {1, 1, 1}, 1}};
  if (!position_counts) axes.push_back({pairs[2], {2}, 2});
  for (SliceAxis& axis : axes) share_with_broadcast_input(axis, call, kMask, pairs.size());
  axes.push_back({output[3], {std::nullopt, std::nullopt, 3}, 3, 128});
  axes.back().of_inputs.resize(call.inputs.size());
  return axes;
}

}  // namespace opconform
