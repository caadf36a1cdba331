// FlashAttention-2 and flash decoding, which never hold more than a tile of the weights.
#include <array>
#include <numeric>

#include "devices/faulty/engine.hpp"
#include "devices/faulty/sound/attention_tiles.hpp"
#include "devices/faulty/sound/variants.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::faulty {
namespace {

// What to subtract from a row's scores. In a wholly masked row, that must leave them at -infinity.
template <class T>
T shift_by(T largest) {
  return largest == AttentionTiles<T>::kMasked ? 0 : largest;
}

// The softmax of a tile of queries, over the keys so far.
template <class T>
struct OnlineSoftmax {
  explicit OnlineSoftmax(int64_t queries)
      : largest(queries, AttentionTiles<T>::kMasked), total(queries) {}

  // Turns a query's next scores into weights that are not normalised. Returns the factor by which
  // its earlier weights have shrunk.
  T exponentiate(int64_t query, std::span<T> scores) {
    const T before = largest[query];
    for (const T score : scores) largest[query] = std::max(largest[query], score);
    const T shift = shift_by(largest[query]);
    const T shrinkage = std::exp2(before - shift);
    for (T& score : scores) score = std::exp2(score - shift);
    total[query] = std::accumulate(scores.begin(), scores.end(), total[query] * shrinkage);
    return shrinkage;
  }

  // In base e, as the kernels store it.
  T logsumexp(int64_t query) const {
    return largest[query] * std::numbers::ln2_v<T> + std::log(total[query]);
  }

  std::vector<T> largest, total;
};

// Attention over some of the keys.
template <class T>
struct Attended {
  RowBuffer<T> output;
  OnlineSoftmax<T> softmax;
};

template <class T>
Attended<T> attend(AttentionTiles<T>& tiles, RowRange queries, RowRange keys) {
  RowBuffer<T> output(queries.count, tiles.v.width);
  OnlineSoftmax<T> softmax(queries.count);
  for (const RowRange tile : tiles.key_tiles(queries, keys)) {
    RowBuffer<T> weights = tiles.scores(queries, tile);
    for (int64_t i = 0; i < queries.count; ++i) {
      const T shrinkage = softmax.exponentiate(i, weights.row(i));
      for (T& x : output.row(i)) x *= shrinkage;
    }
    tiles.accumulate(output.matrix(), tiles.as_factor(weights), tiles.v[tile]);
  }
  for (int64_t i = 0; i < queries.count; ++i) {
    const T share = softmax.total[i] == 0 ? 1 : 1 / softmax.total[i];
    for (T& x : output.row(i)) x *= share;
  }
  return {std::move(output), std::move(softmax)};
}

// Short rows are split too, so that small cases reach the merge.
int64_t keys_per_part(int64_t keys) { return std::clamp<int64_t>(keys / 4 / 8 * 8, 8, 256); }

template <class T>
RowBuffer<T> attend_in_parts(AttentionTiles<T>& tiles, RowRange queries, RowRange keys) {
  std::vector<Attended<T>> parts;
  for (const RowRange part : keys.in_pieces_of(keys_per_part(keys.count)))
    parts.push_back(attend(tiles, queries, part));
  RowBuffer<T> output(queries.count, tiles.v.width);
  std::vector<T> logsumexps(parts.size());
  for (int64_t i = 0; i < queries.count; ++i) {
    T largest = AttentionTiles<T>::kMasked;
    for (size_t p = 0; p < parts.size(); ++p) {
      logsumexps[p] = parts[p].softmax.logsumexp(i);
      largest = std::max(largest, logsumexps[p]);
    }
    T total = 0;
    for (const T logsumexp : logsumexps) total += std::exp(logsumexp - shift_by(largest));
    const T of_all = shift_by(shift_by(largest) + std::log(total));
    const std::span<T> merged = output.row(i);
    for (size_t p = 0; p < parts.size(); ++p) {
      const T weight = std::exp(logsumexps[p] - of_all);
      const std::span<T> partial = parts[p].output.row(i);
      for (size_t j = 0; j < merged.size(); ++j) merged[j] += weight * partial[j];
    }
  }
  return output;
}

template <class T>
void flash_forward(const Call& call, bool splits_keys) {
  const kernels::Elements<T> result(declared_results(call).at(0));
  AttentionTiles<T> tiles(call);
  tiles.for_each_query_tile([&](RowRange queries, RowRange keys) {
    const RowBuffer<T> output =
        splits_keys ? attend_in_parts(tiles, queries, keys) : attend(tiles, queries, keys).output;
    kernels::store_block(result, queries.first * output.width, std::ssize(output.values),
                         output.values.data());
  });
}

template <class T>
class FlashGradients {
 public:
  explicit FlashGradients(const Call& call)
      : results_(declared_results(call)),
        tiles_(call),
        output_(call.output()),
        cotangent_(call.cotangent()),
        of_q_(tiles_.q.rows, tiles_.q.width),
        of_k_(tiles_.k.rows, tiles_.k.width),
        of_v_(tiles_.v.rows, tiles_.v.width),
        of_scores_(call.wanted(kMask) ? tiles_.q.rows : 0, tiles_.pairs[3]) {}

  void compute() {
    tiles_.for_each_query_tile([&](RowRange queries, RowRange keys) {
      const std::vector<Saved> saved = saved_for(queries, keys);
      for (const RowRange tile : tiles_.key_tiles(queries, keys)) add_tile(queries, tile, saved);
    });
    for (T& x : of_q_.values) x *= tiles_.scale;
    for (T& x : of_k_.values) x *= tiles_.scale;
    const std::array gradients{&of_q_, &of_k_, &of_v_};
    for (const auto& [input, result] : results_) {
      if (input != kMask) store_values(result, gradients.at(input)->values);
    }
    if (!results_.contains(kMask)) return;
    HookedEngine engine({});
    kernels::sum_to(engine, results_.at(kMask),
                    Array::dense(of_scores_.values.data(), dtype_of<T>(), tiles_.pairs));
  }

 private:
  static constexpr size_t kMask = AttentionTiles<T>::kMask;

  // What is known of a query before its tiles are visited.
  struct Saved {
    T shift;  // Its logsumexp, in base 2.
    T mean;   // The sum of the cotangent times the stored output.
  };

  // The forward kernel would have kept the logsumexp. These are its steps, so the bits are its too.
  std::vector<Saved> saved_for(RowRange queries, RowRange keys) {
    OnlineSoftmax<T> softmax(queries.count);
    for (const RowRange tile : tiles_.key_tiles(queries, keys)) {
      RowBuffer<T> scores = tiles_.scores(queries, tile);
      for (int64_t i = 0; i < queries.count; ++i) softmax.exponentiate(i, scores.row(i));
    }
    std::vector<Saved> saved;
    for (int64_t i = 0; i < queries.count; ++i) {
      const std::span<T> g = cotangent_.row(queries.first + i);
      const std::span<T> y = output_.row(queries.first + i);
      saved.push_back({shift_by(softmax.logsumexp(i)) * std::numbers::log2e_v<T>,
                       std::inner_product(g.begin(), g.end(), y.begin(), T{0})});
    }
    return saved;
  }

  void add_tile(RowRange queries, RowRange keys, const std::vector<Saved>& saved) {
    RowBuffer<T> weights = tiles_.scores(queries, keys);
    RowBuffer<T> of_scores(queries.count, keys.count);
    tiles_.accumulate(of_scores.matrix(), cotangent_[queries], tiles_.v[keys].transposed());
    for (int64_t i = 0; i < queries.count; ++i) {
      const std::span<T> weight = weights.row(i);
      const std::span<T> derivative = of_scores.row(i);
      for (int64_t j = 0; j < keys.count; ++j) {
        weight[j] = std::exp2(weight[j] - saved[i].shift);
        derivative[j] = weight[j] * (derivative[j] - saved[i].mean);
      }
      if (!results_.contains(kMask)) continue;
      std::ranges::copy(derivative,
                        &of_scores_.row(queries.first + i)[keys.first % tiles_.pairs[3]]);
    }
    tiles_.accumulate(of_v_[keys], tiles_.as_factor(weights).transposed(), cotangent_[queries]);
    const Matrix<T> rounded = tiles_.as_factor(of_scores);
    tiles_.accumulate(of_q_[queries], rounded, tiles_.k[keys]);
    tiles_.accumulate(of_k_[keys], rounded.transposed(), tiles_.q[queries]);
  }

  std::map<size_t, Array> results_;
  AttentionTiles<T> tiles_;
  RowBuffer<T> output_, cotangent_;
  RowBuffer<T> of_q_, of_k_, of_v_;
  RowBuffer<T> of_scores_;  // Kept whole only for the mask's gradient.
};

template <class T>
void run_flash(const Call& call, bool splits_keys) {
  call.is_backward() ? FlashGradients<T>(call).compute() : flash_forward<T>(call, splits_keys);
}

Variant flash(bool splits_keys) {
  const auto alters = [=](const kernels::Cell& cell) {
    return std::string_view(cell.op->name) == "attention" &&
           (cell.direction == OC_FORWARD || !splits_keys);
  };
  const auto kernel = [=](const Call& call) {
    (call.dtype() == OC_FLOAT64 ? run_flash<double> : run_flash<float>)(call, splits_keys);
  };
  return {alters, kernel, "narrow_probabilities", kernels::kHalves};
}

}  // namespace

Variants flash_kernels() {
  return {{"flash_attention", flash(/*splits_keys=*/false)},
          {"flash_decoding", flash(/*splits_keys=*/true)}};
}

}  // namespace opconform::faulty
