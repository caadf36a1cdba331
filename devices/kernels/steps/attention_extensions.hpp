// What the extensions of attention share with those of its variants on sequences. Functions with a
// lambda are static because nvcc sets up its copying separately in each translation unit.
#pragma once

#include <algorithm>
#include <cmath>

#include "devices/kernels/extensions.hpp"
#include "devices/kernels/functions/logistic.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/steps/exponentials.hpp"

namespace opconform::kernels {

// Farther than any key can be, and far from overflow.
inline constexpr int64_t kNoWindow = int64_t{1} << 60;

// How many keys a query sees on one side of its own.
inline int64_t window_side(const Call& call, const char* name) {
  const auto given = added_attribute(call, name);
  const int64_t keys = given ? given->integer() : -1;
  require(keys >= -1, name, " is ", keys, ", not -1 or more");
  return keys == -1 ? kNoWindow : std::min(keys, kNoWindow);
}

// 0 for none.
template <class T>
T softcap_of(const Call& call) {
  const auto cap = added_attribute(call, "softcap");
  require(!cap || (cap->real() > 0 && std::isfinite(cap->real())), "softcap must be positive");
  return static_cast<T>(cap ? cap->real() : 0);
}

template <class T>
OC_HOST_DEVICE T capped(T score, T softcap) {
  return softcap > 0 ? softcap * std::tanh(score / softcap) : score;
}

// The derivative of `capped`, from its result.
template <class T>
OC_HOST_DEVICE T slope_of_cap(T capped_score, T softcap) {
  return 1 - capped_score / softcap * (capped_score / softcap);
}

// A float input of any width up to T, as a dense array of T.
template <class T>
static Array float_input(const Job& job, size_t index) {
  const Array input = job.input(index);
  if (compute_dtype(input.dtype) == dtype_of<T>()) return widened(job.engine, input);
  require(compute_dtype(input.dtype) == OC_FLOAT32, "input ", index, " is ",
          dtype_name(input.dtype));
  Array wide = job.scratch<T>(input.shape);
  const Elements<float> x(input);
  map(job.engine, wide, [=] OC_HOST_DEVICE(int64_t i) -> T { return x[i]; });
  return wide;
}

// The slopes or sinks, with one for each head of q.
template <class T>
static Array per_head_input(const Job& job, size_t index) {
  Array input = float_input<T>(job, index);
  require(input.shape == Shape{job.call.input(0).shape()[1]}, "input ", index, " has shape ",
          input.shape, ", not one element for each head");
  return input;
}

// The shape of input 1 or 2, after checking its dtype.
inline Shape shape_of_keys(const Job& job, size_t index) {
  if (!has_extension(job.call, ".float8")) return job.data_input(index).shape;
  const Array input = job.input(index);
  require(kFloat8s.contains(input.dtype) && input.dtype == job.input(1).dtype,
          "the keys and values must have one float8 dtype");
  return input.shape;
}

// Input 1 or 2. With float8, times the scale that the input `first_scale` or the next one holds.
template <class T>
static Array keys_or_values(const Job& job, size_t index, size_t first_scale, int heads_axis) {
  if (!has_extension(job.call, ".float8")) return job.input(index);
  const Array stored = float_input<T>(job, index);
  const Array scales = float_input<T>(job, first_scale + index - 1);
  require(scales.rank() == 0 || scales.shape == Shape{stored.shape[heads_axis]},
          "a scale of shape ", scales.shape, " does not suit ", stored.shape);
  Shape heads(stored.shape.size(), 1);
  heads[heads_axis] = scales.size();
  Array scaled = job.scratch<T>(stored.shape);
  map(job.engine, scaled,
      zipped(Multiply<T>{}, Elements<T>(stored),
             Elements<T>(scales.reshaped(heads).broadcast_to(stored.shape))));
  return scaled;
}

struct AttentionWeights {
  Array of_keys;
  // With one element for each query and head, if the extension needs them.
  Array logsumexps;
  Array of_sinks;
};

// The softmax of rows of scores. `queries` is the shape of the rows, with the heads on axis 1.
// `sinks` is the input that holds those, in the extension that has them.
template <class T>
static AttentionWeights weights_of_scores(const Rows<T>& rows, const Array& scores,
                                          const Shape& queries, size_t sinks) {
  const Job& job = rows.job;
  const Exponentials<T> row = exponentiate(rows, scores);
  AttentionWeights weights{softmax_or_zeros(rows, row), {}, {}};
  const bool has_sinks = has_extension(job.call, ".sinks");
  if (!has_sinks && !has_extension(job.call, ".lse")) return weights;

  const Divisor keys(rows.length);
  weights.logsumexps = job.scratch<T>(queries);
  map(job.engine, weights.logsumexps, [=] OC_HOST_DEVICE(int64_t i) -> T {
    if (keys == 0 || row.largest[i * keys] == lowest_value<T>()) return lowest_value<T>();
    return row.largest[i * keys] + std::log(row.total[i * keys]);
  });
  if (!has_sinks) return weights;

  Shape heads(queries.size(), 1);
  heads[1] = queries[1];
  const Elements<T> sink(per_head_input<T>(job, sinks).reshaped(heads).broadcast_to(queries));
  const Elements<T> logsumexp(weights.logsumexps);
  const Elements<T> plain(weights.of_keys);
  weights.of_sinks = job.scratch<T>(queries);
  map(job.engine, weights.of_sinks,
      [=] OC_HOST_DEVICE(int64_t i) { return Sigmoid().value(sink[i] - logsumexp[i]); });
  weights.of_keys = rows.per_element([=] OC_HOST_DEVICE(int64_t i) {
    return plain[i] * Sigmoid().value(logsumexp[i / keys] - sink[i / keys]);
  });
  return weights;
}

inline void store_logsumexps(const Job& job, const AttentionWeights& weights) {
  if (!has_extension(job.call, ".lse")) return;
  const Array& all = weights.logsumexps;
  copy(job.engine, job.result(1, all.dtype, all.shape), all);
}

// `of_weights` is the gradient of the keys' weights.
template <class T>
static void sink_gradient(const Rows<T>& rows, const AttentionWeights& weights,
                          const Array& of_weights, size_t sinks) {
  const Job& job = rows.job;
  if (!has_extension(job.call, ".sinks") || !job.call.wanted(sinks)) return;
  const Elements<T> dot =
      rows.summed(zipped(Multiply<T>{}, Elements<T>(weights.of_keys), Elements<T>(of_weights)));
  const Elements<T> share(weights.of_sinks);
  const int64_t keys = rows.length;
  Array gradient = job.gradient(sinks);
  while (gradient.rank() + 1 < weights.of_sinks.rank()) gradient = gradient.unsqueezed(1);
  map_and_sum_to<T>(job, gradient, weights.of_sinks.shape, [=] OC_HOST_DEVICE(int64_t i) -> T {
    return keys == 0 ? 0 : -share[i] * dot[i * keys];
  });
}

}  // namespace opconform::kernels
