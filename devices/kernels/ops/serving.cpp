// Attention on packed sequences and on a paged cache, and the write to that cache. Shapes cannot
// depend on data, so each query has a score for as many keys as a sequence could have.
#include <cmath>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/steps/attention_extensions.hpp"
#include "devices/kernels/steps/sequences.hpp"
#include "devices/kernels/steps/state.hpp"

namespace opconform::kernels::serving_ops {
namespace {

Shape output_shape(const Job& job, size_t rank_of_keys) {
  const Shape q = job.data_input(0).shape;
  const Shape k = shape_of_keys(job, 1);
  const Shape v = shape_of_keys(job, 2);
  require(q.size() == 3 && k.size() == rank_of_keys && v.size() == rank_of_keys &&
              std::equal(k.begin(), k.end() - 1, v.begin()) && k.back() == q[2] && q[2] > 0 &&
              v.back() > 0 && k[k.size() - 2] > 0 && q[1] > 0 && q[1] % k[k.size() - 2] == 0,
          "q ", q, ", keys ", k, " and values ", v, " do not fit together");
  return {q[0], q[1], v.back()};
}

template <class T>
T scale_of(const Job& job) {
  const Attribute scale = job.attribute("scale");
  const auto width = static_cast<double>(job.call.input(0).shape()[2]);
  return static_cast<T>(scale.is_null() ? 1 / std::sqrt(width) : scale.real());
}

// What becomes of a dot product.
template <class T>
struct Scoring {
  T scale = 1;
  T softcap = 0;
  T hidden = 0;  // For a key that the query does not see.
  const T* slopes = nullptr;
};

// [queries, heads, most keys]: each row of `per_query` times the keys' rows.
template <class T>
Array dots(const Job& job, const Sequences& sequences, const Array& per_query, const Array& per_key,
           Scoring<T> scoring) {
  const Heads<T> left(job, per_query);
  const Heads<T> right(job, per_key);
  const Divisor heads(left.count);
  const int64_t most_keys = sequences.most_keys;
  Array result = job.scratch<T>({per_query.shape[0], heads, most_keys});
  T* const all = static_cast<T*>(result.data());
  for_each_position(job, per_query.shape[0] * heads, [=] OC_HOST_DEVICE(int64_t i) {
    const Sequences::Visible seen = sequences.seen_by(i / heads);
    const T* const x = left.at(i / heads, i % heads);
    for (int64_t key = 0; key < most_keys; ++key) all[i * most_keys + key] = scoring.hidden;
    for (int64_t key = seen.first; key < seen.end; ++key) {
      const T* const y = right.at(sequences.row_of(seen.sequence, key), i % heads);
      T dot = 0;
      for (int64_t j = 0; j < left.width; ++j) dot += x[j] * y[j];
      T score = capped(dot * scoring.scale, scoring.softcap);
      if (scoring.slopes != nullptr)
        score -= scoring.slopes[i % heads] * std::fabs(static_cast<T>(seen.own - key));
      all[i * most_keys + key] = score;
    }
  });
  return result;
}

// `added` is the first input that an extension adds.
template <class T>
AttentionWeights attention_weights(const Job& job, const Sequences& sequences, size_t added) {
  Scoring<T> scoring{scale_of<T>(job), softcap_of<T>(job.call), lowest_value<T>()};
  if (has_extension(job.call, ".alibi"))
    scoring.slopes = static_cast<const T*>(per_head_input<T>(job, added).data());
  const Array keys = keys_or_values<T>(job, 1, added, job.call.input(1).rank() - 2);
  const Array scores = dots<T>(job, sequences, job.input(0), keys, scoring);
  AttentionWeights weights = weights_of_scores(Rows<T>(job, scores, sequences.most_keys), scores,
                                               {scores.shape[0], scores.shape[1]}, added);
  weights.of_keys = weights.of_keys.reshaped(scores.shape);
  return weights;
}

// For each query, `scale` times the sum of the keys' rows by its weights.
template <class T>
void mix_keys(const Job& job, const Sequences& sequences, const Array& result, const Array& weights,
              const Array& per_key, T scale) {
  const Heads<T> rows(job, per_key);
  const Divisor heads(result.shape[1]);
  const Array totals = job.scratch<T>(result.shape);
  T* const all = static_cast<T*>(totals.data());
  const T* const weight = static_cast<const T*>(weights.data());
  for_each_position(job, result.shape[0] * heads, [=] OC_HOST_DEVICE(int64_t i) {
    const Sequences::Visible seen = sequences.seen_by(i / heads);
    T* const total = all + i * rows.width;
    for (int64_t j = 0; j < rows.width; ++j) total[j] = 0;
    for (int64_t key = seen.first; key < seen.end; ++key) {
      const T* const row = rows.at(sequences.row_of(seen.sequence, key), i % heads);
      const T share = weight[i * sequences.most_keys + key];
      for (int64_t j = 0; j < rows.width; ++j) total[j] += share * row[j];
    }
  });
  scale_into(job, result, totals, scale);
}

// The transpose of mix_keys, for packed keys.
template <class T>
void mix_queries(const Job& job, const Sequences& sequences, const Array& result,
                 const Array& weights, const Array& per_query, T scale) {
  const Heads<T> rows(job, per_query);
  const Divisor heads(result.shape[1]);
  const int64_t sharing = rows.count / heads;
  const Array totals = job.scratch<T>(result.shape);
  T* const all = static_cast<T*>(totals.data());
  const T* const weight = static_cast<const T*>(weights.data());
  for_each_position(job, result.shape[0] * heads, [=] OC_HOST_DEVICE(int64_t i) {
    const int64_t sequence = sequences.packed_keys.group_of(i / heads);
    const int64_t key = i / heads - sequences.packed_keys.first(sequence);
    const int64_t end = sequences.queries.end(sequence);
    T* const total = all + i * rows.width;
    for (int64_t j = 0; j < rows.width; ++j) total[j] = 0;
    for (int64_t query = sequences.queries.first(sequence); query < end; ++query) {
      for (int64_t head = i % heads * sharing; head < (i % heads + 1) * sharing; ++head) {
        const T share = weight[(query * rows.count + head) * sequences.most_keys + key];
        const T* const row = rows.at(query, head);
        for (int64_t j = 0; j < rows.width; ++j) total[j] += share * row[j];
      }
    }
  });
  scale_into(job, result, totals, scale);
}

template <class T>
void attend(const Job& job, const Shape& shape, const Sequences& sequences, size_t added) {
  const AttentionWeights weights = attention_weights<T>(job, sequences, added);
  const Array values = keys_or_values<T>(job, 2, added, job.call.input(2).rank() - 2);
  mix_keys<T>(job, sequences, job.result(shape), weights.of_keys, values, 1);
  store_logsumexps(job, weights);
}

// The gradient of the scaled products, from that of the scores.
template <class T>
Array through_softcap(const Job& job, const Sequences& sequences, const Array& of_scores) {
  const T softcap = softcap_of<T>(job.call);
  if (softcap == 0) return of_scores;
  const Elements<T> g(of_scores);
  const Elements<T> score(
      dots<T>(job, sequences, job.input(0), job.input(1), {scale_of<T>(job), softcap}));
  Array gradient = job.scratch<T>(of_scores.shape);
  map(job.engine, gradient,
      [=] OC_HOST_DEVICE(int64_t i) { return g[i] * slope_of_cap(score[i], softcap); });
  return gradient;
}

struct VarlenAttention {
  static constexpr size_t kAdded = 5;

  static Sequences sequences_of(const Job& job) {
    const Array queries = job.index_input(3);
    const Array keys = job.index_input(4);
    require(queries.rank() == 1 && queries.size() > 0 && keys.shape == queries.shape, "offsets ",
            queries.shape, " and ", keys.shape, " do not fit together");
    const int64_t key_count = job.call.input(1).shape()[0];
    return {.queries = Groups::between(queries, job.call.input(0).shape()[0]),
            .packed_keys = Groups::between(keys, key_count),
            .table = Elements<int64_t>(Array{}),
            .lengths = Elements<int64_t>(Array{}),
            .most_keys = key_count,
            .left = window_side(job.call, "window_left"),
            .right = std::min(window_side(job.call, "window_right"),
                              job.attribute("causal").flag() ? 0 : kNoWindow)};
  }

  template <class T>
  static void forward(const Job& job) {
    const Shape shape = output_shape(job, 3);
    attend<T>(job, shape, sequences_of(job), kAdded);
  }

  template <class T>
  static void backward(const Job& job) {
    output_shape(job, 3);
    const Sequences sequences = sequences_of(job);
    const AttentionWeights all = attention_weights<T>(job, sequences, kAdded);
    const Array& weights = all.of_keys;
    const Array g = job.cotangent();
    if (job.call.wanted(2)) mix_queries<T>(job, sequences, job.gradient(2), weights, g, 1);
    const Rows<T> rows(job, weights, sequences.most_keys);
    const Array of_weights = dots<T>(job, sequences, g, job.input(2), {});
    const Array of_scores = job.scratch<T>(weights.shape);
    softmax_gradient(rows, of_scores, weights, of_weights);
    sink_gradient(rows, all, of_weights, kAdded);
    const Array of_products = through_softcap<T>(job, sequences, of_scores);
    const T scale = scale_of<T>(job);
    if (job.call.wanted(0))
      mix_keys(job, sequences, job.gradient(0), of_products, job.input(1), scale);
    if (job.call.wanted(1))
      mix_queries(job, sequences, job.gradient(1), of_products, job.input(0), scale);
  }
};

struct PagedAttention {
  static constexpr size_t kAdded = 6;

  static Sequences sequences_of(const Job& job) {
    const int64_t tokens = job.call.input(0).shape()[0];
    const Shape cache = job.call.input(1).shape();
    const Array table = job.index_input(3);
    const Array lengths = job.index_input(4);
    require(table.rank() == 2 && lengths.shape == Shape{table.shape[0]} && cache[1] > 0, "table ",
            table.shape, ", lengths ", lengths.shape, " and cache ", cache, " do not fit together");
    const bool has_offsets = job.call.has_input(5);
    require(has_offsets ? job.index_input(5).shape == Shape{lengths.size() + 1}
                        : tokens == lengths.size(),
            "the queries do not make ", lengths.size(), " sequences");
    const Attribute window = job.attribute("window");
    require(window.is_null() || window.integer() > 0, "window must be positive");
    return {.queries =
                has_offsets ? Groups::between(job.index_input(5), tokens) : Groups::of_one(tokens),
            .packed_keys = Groups::of_one(0),
            .table = Elements<int64_t>(table),
            .lengths = Elements<int64_t>(lengths),
            .columns = table.shape[1],
            .page = Divisor(cache[1]),
            .blocks = cache[0],
            .most_keys = cache[0] > 0 ? table.shape[1] * cache[1] : 0,
            .is_paged = true,
            .left = window.is_null() ? kNoWindow : std::min(window.integer() - 1, kNoWindow),
            .right = 0};
  }

  template <class T>
  static void forward(const Job& job) {
    const Shape shape = output_shape(job, 4);
    attend<T>(job, shape, sequences_of(job), kAdded);
  }
};

void write_into_cache(const Job& job, size_t index) {
  const Array rows = job.data_input(index);
  const Shape keys = job.data_input(2).shape;
  const Shape shape = job.data_input(2 + index).shape;
  const Array slots = job.index_input(4);
  require(slots.rank() == 1 && shape.size() == 4 && keys.size() == 4 &&
              shape == Shape{keys[0], keys[1], keys[2], shape[3]} &&
              rows.shape == Shape{slots.size(), shape[2], shape[3]},
          "rows ", rows.shape, " and slots ", slots.shape, " do not suit a cache of ", shape);
  const Elements<Bits> source(rows);
  const Elements<Bits> cache(updated_input(job, index, 2 + index));
  const Elements<int64_t> slot_of(slots);
  const Divisor width(shape[2] * shape[3]);
  const int64_t capacity = shape[0] * shape[1];
  for_each_position(job, rows.size(), [=] OC_HOST_DEVICE(int64_t i) {
    const int64_t slot = slot_of[i / width];
    if (slot >= 0 && slot < capacity) cache.store(slot * width + i % width, source[i]);
  });
}

void cache_write(const Job& job) {
  write_into_cache(job, 0);
  write_into_cache(job, 1);
}

const Definitions definitions{
    define<VarlenAttention>("varlen_attention"),
    define<VarlenAttention>("varlen_attention.alibi"),
    forward_only(define<VarlenAttention>("varlen_attention.float8")),
    define<VarlenAttention>("varlen_attention.lse"),
    define<VarlenAttention>("varlen_attention.sinks", 0, {"sinks"}),
    define<VarlenAttention>("varlen_attention.softcap"),
    define<VarlenAttention>("varlen_attention.window"),
    define<PagedAttention>("paged_attention"),
    define<PagedAttention>("paged_attention.alibi"),
    define<PagedAttention>("paged_attention.float8"),
    define<PagedAttention>("paged_attention.lse"),
    define<PagedAttention>("paged_attention.sinks", 0, {"sinks"}),
    {"cache_write", kFloats | kFloat8s | DTypes{OC_INT8, OC_UINT8}, kMoves, cache_write, nullptr}};

}  // namespace
}  // namespace opconform::kernels::serving_ops
