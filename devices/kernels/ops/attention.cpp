// Attention as two matrix products with a softmax between them. The heads that share a head of k
// and v are stacked into one matrix of queries.
#include <cmath>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/attention_extensions.hpp"

namespace opconform::kernels::attention_ops {
namespace {

constexpr size_t kMask = 3;
// The first input that an extension adds.
constexpr size_t kAdded = 4;

// [batch, heads, length, keys], after checking the call.
Shape scores_shape(const Job& job) {
  const Shape q = job.data_input(0).shape;
  const Shape k = shape_of_keys(job, 1);
  const Shape v = shape_of_keys(job, 2);
  require(q.size() == 4 && k.size() == 4 && v.size() == 4 && k[1] > 0 && q[1] % k[1] == 0 &&
              q[3] > 0 && k == Shape{q[0], v[1], v[2], q[3]} && v[0] == q[0],
          "q ", q, ", k ", k, " and v ", v, " do not fit together");
  Shape scores{q[0], q[1], q[2], k[2]};
  if (job.call.has_input(kMask)) {
    const bool is_bool = job.call.input(kMask).dtype() == OC_BOOL;
    const Shape mask = (is_bool ? job.input(kMask) : job.data_input(kMask)).shape;
    require(broadcast_shapes(mask, scores) == scores, "mask ", mask, " does not broadcast to ",
            scores);
  }
  return scores;
}

// What a mask adds to each score.
template <class T>
struct Mask {
  explicit Mask(const Array& mask)
      : is_bool(mask.dtype == OC_BOOL), keeps(mask), addends(mask), present(mask.rank() > 0) {}

  OC_HOST_DEVICE T operator[](int64_t i) const {
    if (!present) return 0;
    return is_bool ? (keeps[i] != 0 ? 0 : lowest_value<T>()) : addends[i];
  }

  bool is_bool;
  Elements<int64_t> keeps;
  Elements<T> addends;
  bool present;
};

// A tensor as one matrix per head of k. All factors have the compute type, as the weights do.
template <class T>
Array matrices(const Job& job, const Array& tensor) {
  const int64_t heads = job.call.input(1).shape()[1];
  const Shape& shape = tensor.shape;
  Array stacked = job.scratch<T>({shape[0], heads, shape[1] / heads * shape[2], shape[3]});
  copy(job.engine, stacked, tensor);
  return stacked;
}

template <class T>
struct Operands {
  explicit Operands(const Job& job)
      : scores(scores_shape(job)),
        q(matrices<T>(job, job.input(0))),
        k(matrices<T>(job, keys_or_values<T>(job, 1, kAdded, 1))),
        v(matrices<T>(job, keys_or_values<T>(job, 2, kAdded, 1))),
        scale(static_cast<T>(job.attribute("scale").is_null()
                                 ? 1 / std::sqrt(static_cast<double>(q.shape[3]))
                                 : job.attribute("scale").real())),
        softcap(softcap_of<T>(job.call)),
        products(multiplied<T>(job, q, k.transposed())) {}

  Shape scores;
  Array q, k, v;
  T scale;
  T softcap;
  Array products;
};

template <class T>
AttentionWeights attention_weights(const Job& job, const Operands<T>& operands) {
  const Shape& shape = operands.scores;
  const Elements<T> product(operands.products);
  const Mask<T> mask(job.call.has_input(kMask) ? job.input(kMask).broadcast_to(shape) : Array{});
  const auto bottom_right = added_attribute(job.call, "bottom_right");
  const int64_t shift = bottom_right && bottom_right->flag() ? shape[3] - shape[2] : 0;
  const int64_t left = window_side(job.call, "window_left");
  const int64_t right = std::min(window_side(job.call, "window_right"),
                                 job.attribute("causal").flag() ? 0 : kNoWindow);
  const T* const slopes = has_extension(job.call, ".alibi")
                              ? static_cast<const T*>(per_head_input<T>(job, kAdded).data())
                              : nullptr;
  const Divisor heads(shape[1]);
  const Divisor length(shape[2]);
  const Divisor keys(shape[3]);
  const T scale = operands.scale;
  const T softcap = operands.softcap;
  const Rows<T> rows(job, operands.products, keys);
  const Array scores = rows.per_element([=] OC_HOST_DEVICE(int64_t i) -> T {
    const int64_t behind = i / keys % length + shift - i % keys;
    if (behind > left || -behind > right) return lowest_value<T>();
    const T score = capped(product[i] * scale, softcap) + mask[i];
    if (slopes == nullptr) return score;
    return score - slopes[i / keys / length % heads] * std::fabs(static_cast<T>(behind));
  });
  AttentionWeights weights =
      weights_of_scores(rows, scores, {shape[0], shape[1], shape[2]}, kAdded);
  weights.of_keys = weights.of_keys.reshaped(operands.products.shape);
  return weights;
}

// The gradient of the scaled products, from that of the scores.
template <class T>
Array through_softcap(const Job& job, const Operands<T>& operands, const Array& of_scores) {
  if (operands.softcap == 0) return of_scores;
  const Elements<T> g(of_scores);
  const Elements<T> product(operands.products);
  const T scale = operands.scale;
  const T softcap = operands.softcap;
  Array gradient = job.scratch<T>(of_scores.shape);
  map(job.engine, gradient, [=] OC_HOST_DEVICE(int64_t i) {
    return g[i] * slope_of_cap(capped(product[i] * scale, softcap), softcap);
  });
  return gradient;
}

struct Attention {
  template <class T>
  static void forward(const Job& job) {
    const Operands<T> operands(job);
    const AttentionWeights weights = attention_weights(job, operands);
    Shape shape = operands.scores;
    shape.back() = operands.v.shape.back();
    job.engine.multiply(job.result(shape), weights.of_keys, operands.v);
    store_logsumexps(job, weights);
  }

  template <class T>
  static void backward(const Job& job) {
    const Operands<T> operands(job);
    const AttentionWeights all = attention_weights(job, operands);
    const Array& weights = all.of_keys;
    const Array g = matrices<T>(job, job.cotangent());
    if (job.call.wanted(2)) job.engine.multiply(job.gradient(2), weights.transposed(), g);

    const Rows<T> rows(job, weights, operands.scores[3]);
    const Array of_weights = multiplied<T>(job, g, operands.v.transposed());
    const Array of_scores = job.scratch<T>(weights.shape);
    softmax_gradient(rows, of_scores, weights, of_weights);
    sink_gradient(rows, all, of_weights, kAdded);
    const Array of_products = through_softcap(job, operands, of_scores);
    if (job.call.wanted(0)) {
      scale_into(job, job.gradient(0), multiplied<T>(job, of_products, operands.k), operands.scale);
    }
    if (job.call.wanted(1)) {
      scale_into(job, job.gradient(1), multiplied<T>(job, of_products.transposed(), operands.q),
                 operands.scale);
    }
    if (job.call.wanted(kMask)) {
      sum_to(job.engine, job.gradient(kMask), of_scores.reshaped(operands.scores));
    }
  }
};

Op attention(const char* name, std::initializer_list<const char*> parameters = {}) {
  return define<Attention>(name, kMultipliesMatrices | kMultipliesIntermediates, parameters);
}

const Definitions definitions{
    attention("attention"),
    attention("attention.alibi"),
    attention("attention.bottom_right"),
    forward_only(attention("attention.float8")),
    attention("attention.lse"),
    attention("attention.sinks", {"sinks"}),
    attention("attention.softcap"),
    attention("attention.window"),
};

}  // namespace
}  // namespace opconform::kernels::attention_ops
