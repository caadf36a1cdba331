// The gated delta rule, step by step. Each column of each head's state has its own recurrence, so
// states are held transposed. A token is one head at one step.
#include <cmath>

#include "devices/kernels/steps/plain_arrays.hpp"

namespace opconform::kernels::delta_rule_ops {
namespace {

enum Input : size_t { kQ, kK, kV, kG, kBeta, kState };

template <class T>
OC_HOST_DEVICE T dot(const T* x, const T* y, int64_t count) {
  T total = 0;
  for (int64_t i = 0; i < count; ++i) total += x[i] * y[i];
  return total;
}

// Turns each token's query or key into the vector that the recurrence uses. With `gradient`, it
// turns that vector's gradient into the query's or key's, in place.
template <class T>
struct Directions {
  const T* x;
  int64_t width;
  bool normalize;
  T scale;
  T* vectors;
  bool gradient = false;

  OC_HOST_DEVICE void operator()(int64_t token) const {
    const T* own = x + token * width;
    T* vector = vectors + token * width;
    const T inverse = normalize ? 1 / std::sqrt(dot(own, own, width) + static_cast<T>(1e-6)) : 1;
    const T along = gradient && normalize ? dot<T>(vector, own, width) * inverse : 0;
    for (int64_t i = 0; i < width; ++i) {
      const T unit = own[i] * inverse;
      vector[i] = (gradient ? (vector[i] - along * unit) * inverse : unit) * scale;
    }
  }
};

template <class T>
struct Recurrence {
  int64_t length, heads, rows, columns;
  const T *q, *k, *v, *g, *beta;
  // It starts as the initial state.
  T* state;
  T* out;
  // Null, or for each element of v its column of the decayed state, and its residual.
  T* decayed = nullptr;
  T* residuals = nullptr;

  OC_HOST_DEVICE int64_t token_of(int64_t column, int64_t t) const {
    const int64_t head = column / columns;
    return (head / heads * length + t) * heads + head % heads;
  }

  OC_HOST_DEVICE void operator()(int64_t column) const {
    T* s = state + column * rows;
    for (int64_t t = 0; t < length; ++t) {
      const int64_t token = token_of(column, t);
      const int64_t place = token * columns + column % columns;
      const T* key = k + token * rows;
      const T decay = std::exp(g[token]);
      for (int64_t i = 0; i < rows; ++i) s[i] *= decay;
      const T residual = v[place] - dot<T>(s, key, rows);
      if (decayed != nullptr) {
        for (int64_t i = 0; i < rows; ++i) decayed[place * rows + i] = s[i];
        residuals[place] = residual;
      }
      const T correction = beta[token] * residual;
      for (int64_t i = 0; i < rows; ++i) s[i] += correction * key[i];
      out[place] = dot<T>(s, q + token * rows, rows);
    }
  }
};

// Each column writes its own terms of the gradients that columns share. Those of q replace the
// decayed states.
template <class T>
struct Backwards {
  Recurrence<T> rule;
  const T* of_out;
  // It starts as the cotangent of the final state.
  T* of_state;
  T *of_k, *of_v, *of_g, *of_beta;

  OC_HOST_DEVICE void operator()(int64_t column) const {
    const int64_t rows = rule.rows;
    T* d = of_state + column * rows;
    for (int64_t t = rule.length - 1; t >= 0; --t) {
      const int64_t token = rule.token_of(column, t);
      const int64_t place = token * rule.columns + column % rule.columns;
      const T* key = rule.k + token * rows;
      T* decayed = rule.decayed + place * rows;
      const T correction = rule.beta[token] * rule.residuals[place];
      for (int64_t i = 0; i < rows; ++i) d[i] += of_out[place] * rule.q[token * rows + i];
      const T of_correction = dot<T>(d, key, rows);
      const T of_target = rule.beta[token] * of_correction;
      const T decay = std::exp(rule.g[token]);
      T of_log = 0;
      for (int64_t i = 0; i < rows; ++i) {
        of_k[place * rows + i] = d[i] * correction - decayed[i] * of_target;
        d[i] -= of_target * key[i];
        of_log += d[i] * decayed[i];
        d[i] *= decay;
        decayed[i] = (decayed[i] + correction * key[i]) * of_out[place];
      }
      of_v[place] = of_target;
      of_g[place] = of_log;
      of_beta[place] = of_correction * rule.residuals[place];
    }
  }
};

// Sums the terms of each token's columns.
template <class T>
struct OverColumns {
  const T* terms;
  int64_t rows, columns;

  OC_HOST_DEVICE T operator()(int64_t i) const {
    const T* first = terms + i / rows * columns * rows + i % rows;
    T total = 0;
    for (int64_t j = 0; j < columns; ++j) total += first[j * rows];
    return total;
  }
};

template <class T>
Array transposed_states(const Job& job, const Array& states) {
  Array held = job.scratch<T>(states.transposed().shape);
  copy(job.engine, held, states.transposed());
  return held;
}

template <class T>
struct Heads {
  Shape keys, tokens, states;
  Array out, state;
  Directions<T> directions[2];
  Recurrence<T> rule;

  explicit Heads(const Job& job)
      : keys(shape_of_rank(job, kQ, 4)),
        tokens(keys.begin(), keys.end() - 1),
        states{keys[0], keys[2], keys[3], shape_of_rank(job, kV, 4)[3]} {
    require(keys[3] > 0, "the keys are empty");
    const Attribute given = job.attribute("scale");
    const double scale =
        given.is_null() ? 1 / std::sqrt(static_cast<double>(keys[3])) : given.real();
    for (const size_t input : {kQ, kK}) {
      directions[input] = {plain<T>(plain_input(job, input, keys)), keys[3],
                           job.attribute("normalize").flag(),
                           static_cast<T>(input == kQ ? scale : 1), plain<T>(job.scratch<T>(keys))};
      for_each_position(job, element_count(tokens), directions[input]);
    }
    out = job.scratch<T>({keys[0], keys[1], keys[2], states[3]});
    state =
        transposed_states<T>(job, plain_input(job, kState, states, kMayBeAbsent | kMayBeFloat32));
    rule = {keys[1],
            keys[2],
            keys[3],
            states[3],
            directions[kQ].vectors,
            directions[kK].vectors,
            plain<T>(plain_input(job, kV, out.shape)),
            plain<T>(plain_input(job, kG, tokens, kMayBeFloat32)),
            plain<T>(plain_input(job, kBeta, tokens, kMayBeFloat32)),
            plain<T>(state),
            plain<T>(out)};
  }

  int64_t all_columns() const { return states[0] * states[1] * states[3]; }

  void give_gradient(const Job& job, Input input, const T* terms) const {
    if (!job.call.wanted(input)) return;
    const Array gradient = job.scratch<T>(keys);
    map(job.engine, gradient, OverColumns<T>{terms, rule.rows, rule.columns});
    Directions<T> back = directions[input];
    back.vectors = plain<T>(gradient);
    back.gradient = true;
    for_each_position(job, element_count(tokens), back);
    copy(job.engine, job.gradient(input), gradient);
  }
};

struct GatedDeltaRule {
  template <class T>
  static void forward(const Job& job) {
    const Heads<T> heads(job);
    for_each_position(job, heads.all_columns(), heads.rule);
    copy(job.engine, job.result(heads.out.shape), heads.out);
    copy(job.engine, job.result(1, final_state_dtype(job, kState), heads.states),
         heads.state.transposed());
  }

  template <class T>
  static void backward(const Job& job) {
    Heads<T> heads(job);
    const Shape per_step{heads.out.size(), heads.rule.rows};
    heads.rule.decayed = plain<T>(job.engine.uncounted_scratch(dtype_of<T>(), per_step));
    heads.rule.residuals = plain<T>(job.scratch<T>(heads.out.shape));
    for_each_position(job, heads.all_columns(), heads.rule);

    T* of_k = plain<T>(job.engine.uncounted_scratch(dtype_of<T>(), per_step));
    const Array of_state = transposed_states<T>(job, job.cotangent(1));
    const Array of_v = job.scratch<T>(heads.out.shape);
    const Array of_g = job.scratch<T>(heads.out.shape);
    const Array of_beta = job.scratch<T>(heads.out.shape);
    for_each_position(job, heads.all_columns(),
                      Backwards<T>{heads.rule, plain_cotangent<T>(job, 0), plain<T>(of_state), of_k,
                                   plain<T>(of_v), plain<T>(of_g), plain<T>(of_beta)});
    heads.give_gradient(job, kQ, heads.rule.decayed);
    heads.give_gradient(job, kK, of_k);
    sum_to_gradient(job, kV, of_v);
    sum_to_gradient(job, kG, of_g.with_last({0, 1, 2}));
    sum_to_gradient(job, kBeta, of_beta.with_last({0, 1, 2}));
    sum_to_gradient(job, kState, of_state.transposed());
  }
};

const Definitions definitions{
    define<GatedDeltaRule>("gated_delta_rule", 0, {"g", "beta", "state"})};

}  // namespace
}  // namespace opconform::kernels::delta_rule_ops
