// A mixture of experts: choosing each token's experts, and adding up their results.
#include <cmath>
#include <string_view>

#include "devices/kernels/arithmetic.hpp"
#include "devices/kernels/functions/logistic.hpp"
#include "devices/kernels/steps/exponentials.hpp"
#include "devices/kernels/steps/plain_arrays.hpp"
#include "devices/kernels/steps/scatter.hpp"

namespace opconform::kernels::moe_routing_ops {
namespace {

struct Routing {
  int64_t tokens, experts, k, groups, top_groups;
  bool softmax, renormalize, has_bias;
  double scale;

  explicit Routing(const Job& job)
      : tokens(shape_of_rank(job, 0, 2)[0]),
        experts(job.call.input(0).shape()[1]),
        k(job.attribute("k").integer()),
        groups(job.attribute("groups").integer()),
        top_groups(job.attribute("top_groups").is_null() ? groups
                                                         : job.attribute("top_groups").integer()),
        softmax(job.attribute("score").text() == "softmax"),
        renormalize(job.attribute("renormalize").flag()),
        has_bias(job.call.has_input(1)),
        scale(job.attribute("scale").real()) {
    const std::string_view score = job.attribute("score").text();
    require(softmax || score == "sigmoid", "score is \"", score, "\", not softmax or sigmoid");
    require(groups > 0 && experts % groups == 0, groups, " groups do not divide ", experts);
    require(top_groups > 0 && top_groups <= groups, "top_groups is ", top_groups, ", of ", groups);
    require(k > 0 && k <= experts / groups * top_groups, "k is ", k, ", of ",
            experts / groups * top_groups, " experts in the top groups");
  }

  // What the chosen scores are divided by.
  template <class T, class Indices>
  OC_HOST_DEVICE T divisor(const T* scores, const Indices& chosen, int64_t token) const {
    if (!renormalize) return 1;
    T total = 0;
    for (int64_t i = token * k; i < (token + 1) * k; ++i)
      total += scores[resolve_index(chosen[i], experts)];
    return total + static_cast<T>(1e-20);
  }
};

template <class T>
struct Score {
  Exponentials<T> row;
  bool softmax;

  OC_HOST_DEVICE T operator()(int64_t i) const {
    return softmax ? row.softmax(i) : Sigmoid().value(row.x[i]);
  }
};

template <class T>
const T* scores_of(const Job& job, const Routing& routing) {
  const Array logits = job.input(0);
  const Rows<T> rows(job, logits, routing.experts);
  return plain<T>(rows.per_element(Score<T>{exponentiate(rows, logits), routing.softmax}));
}

template <class T>
struct Choose {
  Routing routing;
  const T *scores, *bias;
  // Working space: a key for each group, and a flag for each expert that can still be chosen.
  T *group_keys, *is_open;
  T* weights;
  int64_t* chosen;

  OC_HOST_DEVICE T group_key(const T* score, int64_t group) const {
    const int64_t size = routing.experts / routing.groups;
    T best = lowest_value<T>();
    T second = best;
    for (int64_t i = group * size; i < (group + 1) * size; ++i) {
      const T key = score[i] + bias[i];
      if (key > second) second = key > best ? best : key;
      if (key > best) best = key;
    }
    return routing.has_bias && size > 1 ? best + second : best;
  }

  OC_HOST_DEVICE void open_best_groups(const T* score, T* keys, T* open) const {
    const int64_t size = routing.experts / routing.groups;
    for (int64_t group = 0; group < routing.groups; ++group) keys[group] = group_key(score, group);
    for (int64_t group = 0; group < routing.groups; ++group) {
      int64_t rank = 0;
      for (int64_t other = 0; other < routing.groups; ++other) {
        if (other < group ? !exceeds(keys[group], keys[other]) : exceeds(keys[other], keys[group]))
          ++rank;
      }
      for (int64_t i = group * size; i < (group + 1) * size; ++i)
        open[i] = rank < routing.top_groups ? 1 : 0;
    }
  }

  OC_HOST_DEVICE void operator()(int64_t token) const {
    const T* score = scores + token * routing.experts;
    T* open = is_open + token * routing.experts;
    open_best_groups(score, group_keys + token * routing.groups, open);
    for (int64_t slot = token * routing.k; slot < (token + 1) * routing.k; ++slot) {
      int64_t best = -1;
      for (int64_t i = 0; i < routing.experts; ++i) {
        if (open[i] != 0 && (best < 0 || score[i] + bias[i] > score[best] + bias[best])) best = i;
      }
      open[best] = 0;
      chosen[slot] = best;
    }
    const T divisor = routing.divisor(score, chosen, token);
    for (int64_t slot = token * routing.k; slot < (token + 1) * routing.k; ++slot)
      weights[slot] = score[chosen[slot]] / divisor * static_cast<T>(routing.scale);
  }
};

template <class T>
struct RouteBackwards {
  Routing routing;
  const T *scores, *g;
  Elements<int64_t> chosen;
  T* of_logits;

  OC_HOST_DEVICE void operator()(int64_t token) const {
    const T* score = scores + token * routing.experts;
    T* gradient = of_logits + token * routing.experts;
    const T divisor = routing.divisor(score, chosen, token);
    const int64_t first = token * routing.k;
    T mean = 0;
    for (int64_t slot = first; slot < first + routing.k && routing.renormalize; ++slot)
      mean += g[slot] * (score[resolve_index(chosen[slot], routing.experts)] / divisor);
    for (int64_t i = 0; i < routing.experts; ++i) gradient[i] = 0;
    T along = 0;
    for (int64_t slot = first; slot < first + routing.k; ++slot) {
      const int64_t i = resolve_index(chosen[slot], routing.experts);
      gradient[i] = (g[slot] - mean) * static_cast<T>(routing.scale) / divisor;
      along += gradient[i] * score[i];
    }
    for (int64_t i = 0; i < routing.experts; ++i)
      gradient[i] =
          score[i] * (routing.softmax ? gradient[i] - along : gradient[i] * (1 - score[i]));
  }
};

struct Route {
  template <class T>
  static void forward(const Job& job) {
    const Routing routing(job);
    const Array bias = plain_input(job, 1, {routing.experts}, kMayBeAbsent | kMayBeFloat32);
    const Array weights = job.scratch<T>({routing.tokens, routing.k});
    const Array chosen = job.scratch<int64_t>(weights.shape);
    for_each_position(job, routing.tokens,
                      Choose<T>{routing, scores_of<T>(job, routing), plain<T>(bias),
                                plain<T>(job.scratch<T>({routing.tokens, routing.groups})),
                                plain<T>(job.scratch<T>({routing.tokens, routing.experts})),
                                plain<T>(weights), plain<int64_t>(chosen)});
    copy(job.engine, job.result(weights.shape), weights);
    copy(job.engine, job.result(1, OC_INT64, chosen.shape), chosen);
  }

  template <class T>
  static void backward(const Job& job) {
    const Routing routing(job);
    const Array of_logits = job.scratch<T>({routing.tokens, routing.experts});
    for_each_position(
        job, routing.tokens,
        RouteBackwards<T>{routing, scores_of<T>(job, routing), plain_cotangent<T>(job, 0),
                          Elements<int64_t>(job.output(1)), plain<T>(of_logits)});
    sum_to_gradient(job, 0, of_logits);
  }
};

// A slot is one of the k places that a token has for an expert's result.
template <class T>
struct Slots {
  int64_t rows, width, k, ignored;
  Elements<int64_t> indices;
  const T *x, *weights;

  Slots(const Job& job, const Shape& data, const Shape& slots)
      : rows(data[0]),
        width(data[1]),
        k(slots[1]),
        ignored(job.attribute("ignore_index").integer()),
        indices(job.index_input(1)),
        x(plain<T>(plain_input(job, 0, data))),
        weights(plain<T>(plain_input(job, 2, slots, kMayBeFloat32))) {}

  OC_HOST_DEVICE bool is_used(int64_t slot) const { return rows > 0 && indices[slot] != ignored; }
  OC_HOST_DEVICE const T* row(int64_t slot) const {
    return x + resolve_index(indices[slot], rows) * width;
  }
};

struct Combine {
  template <class T>
  static void forward(const Job& job) {
    const Shape shape = shape_of_rank(job, 1, 2);
    const Slots<T> slots(job, shape_of_rank(job, 0, 2), shape);
    map(job.engine, job.result({shape[0], slots.width}), [=] OC_HOST_DEVICE(int64_t i) -> T {
      const int64_t token = i / slots.width;
      T total = 0;
      for (int64_t slot = token * slots.k; slot < (token + 1) * slots.k; ++slot) {
        if (slots.is_used(slot))
          total += slots.weights[slot] * slots.row(slot)[i - token * slots.width];
      }
      return total;
    });
  }

  template <class T>
  static void backward(const Job& job) {
    const Shape shape = shape_of_rank(job, 1, 2);
    const Slots<T> slots(job, shape_of_rank(job, 0, 2), shape);
    const T* g = plain_cotangent<T>(job, 0);
    if (job.call.wanted(0)) {
      const Scatter scatter(job, job.input(1), element_count(shape), slots.rows);
      map(job.engine, job.gradient(0), [=] OC_HOST_DEVICE(int64_t i) -> T {
        const Sources landed = scatter.sources_of(i / slots.width);
        T total = 0;
        for (int64_t j = 0; j < landed.count; ++j) {
          const int64_t slot = landed[j];
          if (slots.is_used(slot))
            total += slots.weights[slot] * g[slot / slots.k * slots.width + i % slots.width];
        }
        return total;
      });
    }
    if (!job.call.wanted(2)) return;
    map(job.engine, job.gradient(2), [=] OC_HOST_DEVICE(int64_t slot) -> T {
      if (!slots.is_used(slot)) return 0;
      const T* row = slots.row(slot);
      T total = 0;
      for (int64_t i = 0; i < slots.width; ++i)
        total += row[i] * g[slot / slots.k * slots.width + i];
      return total;
    });
  }
};

const Definitions definitions{define<Route>("moe_route", 0, {"bias"}),
                              define<Combine>("moe_combine", 0, {"weights"})};

}  // namespace
}  // namespace opconform::kernels::moe_routing_ops
