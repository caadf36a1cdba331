// Attention as two matrix products with a softmax between them. The heads that share a head of k
// and v are stacked into one matrix of queries.
#include <cmath>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/exponentials.hpp"

namespace opconform::kernels::attention_ops {
namespace {

constexpr size_t kMask = 3;

// [batch, heads, length, keys], after checking the call.
Shape scores_shape(const Job& job) {
  const Shape q = job.data_input(0).shape;
  const Shape k = job.data_input(1).shape;
  const Shape v = job.data_input(2).shape;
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
        k(matrices<T>(job, job.input(1))),
        v(matrices<T>(job, job.input(2))),
        scale(static_cast<T>(job.attribute("scale").is_null()
                                 ? 1 / std::sqrt(static_cast<double>(q.shape[3]))
                                 : job.attribute("scale").real())) {}

  Shape scores;
  Array q, k, v;
  T scale;
};

template <class T>
Array attention_weights(const Job& job, const Operands<T>& operands) {
  const Array products = multiplied<T>(job, operands.q, operands.k.transposed());
  const Elements<T> product(products);
  const Mask<T> mask(job.call.has_input(kMask) ? job.input(kMask).broadcast_to(operands.scores)
                                               : Array{});
  const bool causal = job.attribute("causal").flag();
  const Divisor length(operands.scores[2]);
  const Divisor keys(operands.scores[3]);
  const T scale = operands.scale;
  const Rows<T> rows(job, products, keys);
  const Array scores = rows.per_element([=] OC_HOST_DEVICE(int64_t i) {
    return causal && i % keys > i / keys % length ? lowest_value<T>()
                                                  : product[i] * scale + mask[i];
  });
  const Exponentials<T> row = exponentiate(rows, scores);
  const auto softmax = [] OC_HOST_DEVICE(T largest, T weight, T total) {
    return largest == lowest_value<T>() ? 0 : weight / total;
  };
  const Array weights = rows.per_element(zipped(softmax, row.largest, row.weight, row.total));
  return weights.reshaped(products.shape);
}

struct Attention {
  template <class T>
  static void forward(const Job& job) {
    const Operands<T> operands(job);
    Shape shape = operands.scores;
    shape.back() = operands.v.shape.back();
    job.engine.multiply(job.result(shape), attention_weights(job, operands), operands.v);
  }

  template <class T>
  static void backward(const Job& job) {
    const Operands<T> operands(job);
    const Array weights = attention_weights(job, operands);
    const Array g = matrices<T>(job, job.cotangent());
    if (job.call.wanted(2)) job.engine.multiply(job.gradient(2), weights.transposed(), g);

    const Array of_scores = job.scratch<T>(weights.shape);
    softmax_gradient(Rows<T>(job, weights, operands.scores[3]), of_scores, weights,
                     multiplied<T>(job, g, operands.v.transposed()));
    if (job.call.wanted(0)) {
      scale_into(job, job.gradient(0), multiplied<T>(job, of_scores, operands.k), operands.scale);
    }
    if (job.call.wanted(1)) {
      scale_into(job, job.gradient(1), multiplied<T>(job, of_scores.transposed(), operands.q),
                 operands.scale);
    }
    if (job.call.wanted(kMask)) {
      sum_to(job.engine, job.gradient(kMask), of_scores.reshaped(operands.scores));
    }
  }
};

const Definitions definitions{
    define<Attention>("attention", kMultipliesMatrices | kMultipliesIntermediates)};

}  // namespace
}  // namespace opconform::kernels::attention_ops
