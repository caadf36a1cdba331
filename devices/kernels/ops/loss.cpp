// Losses: one per item, and then their mean or sum.
#include <cmath>
#include <string_view>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/functions/logistic.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/steps/exponentials.hpp"
#include "devices/kernels/steps/plain_arrays.hpp"
#include "devices/kernels/steps/scatter.hpp"

namespace opconform::kernels::loss_ops {
namespace {

std::string_view reduction_of(const Job& job) {
  const std::string_view reduction = job.attribute("reduction").text();
  require(reduction == "mean" || reduction == "sum" || reduction == "none", "reduction is \"",
          reduction, "\", not mean, sum or none");
  return reduction;
}

// What the reduction divides by: for a mean, the sum of counts(item).
template <class Counts>
Elements<int64_t> divisor_of(const Job& job, int64_t items, Counts counts) {
  const Array divisor = job.scratch<int64_t>({});
  if (reduction_of(job) == "mean") {
    map_and_sum_to<int64_t>(job, divisor, {items}, counts);
  } else {
    map(job.engine, divisor, [] OC_HOST_DEVICE(int64_t) { return int64_t{1}; });
  }
  return Elements<int64_t>(divisor);
}

template <class T, class Count>
void reduce_losses(const Job& job, const Array& losses, const Elements<Count>& divisor) {
  if (job.attribute("reduction").text() == "none")
    return copy(job.engine, job.result(losses.shape), losses);
  const Array sum = job.scratch<T>({});
  sum_to(job.engine, sum, losses);
  const Elements<T> total(sum);
  map(job.engine, job.result({}),
      [=] OC_HOST_DEVICE(int64_t) { return total[0] / static_cast<T>(divisor[0]); });
}

// The cotangent of each item's loss.
template <class T>
struct ItemCotangent {
  Elements<T> g;
  Elements<int64_t> divisor;

  OC_HOST_DEVICE T operator[](int64_t item) const { return g[item] / static_cast<T>(divisor[0]); }
};

struct CountEveryItem {
  OC_HOST_DEVICE int64_t operator()(int64_t /*item*/) const { return 1; }
};

// What a loss of each element does unless it says otherwise.
struct PlainLoss {
  void read_attributes(const Job& /*job*/) {}
  static Elements<int64_t> divisor(const Job& job, const Shape& shape) {
    return divisor_of(job, element_count(shape), CountEveryItem());
  }
};

struct SquaredError : PlainLoss {
  OC_SCALAR T value(T x, T target) const { return (x - target) * (x - target); }
  OC_SCALAR T x_derivative(T x, T target) const { return 2 * (x - target); }
  OC_SCALAR T target_derivative(T x, T target) const { return 2 * (target - x); }
};

struct LogisticLoss : PlainLoss {
  OC_SCALAR T value(T x, T target) const {
    return target * Softplus().value(-x) + (1 - target) * Softplus().value(x);
  }
  OC_SCALAR T x_derivative(T x, T target) const { return Sigmoid().value(x) - target; }
  OC_SCALAR T target_derivative(T x, T /*target*/) const { return -x; }
};

struct Huber : PlainLoss {
  double delta = 1;

  void read_attributes(const Job& job) {
    delta = job.attribute("delta").real();
    require(delta > 0, "delta is ", delta, ", not above 0");
  }

  OC_SCALAR T value(T x, T target) const {
    const T distance = std::fabs(x - target);
    const auto limit = static_cast<T>(delta);
    return distance < limit ? distance / 2 * distance : limit * (distance - limit / 2);
  }
  OC_SCALAR T x_derivative(T x, T target) const {
    const auto limit = static_cast<T>(delta);
    return x - target < -limit ? -limit : (x - target > limit ? limit : x - target);
  }
  OC_SCALAR T target_derivative(T x, T target) const { return -x_derivative(x, target); }
};

struct Divergence {
  bool log_target = false;

  void read_attributes(const Job& job) { log_target = job.attribute("log_target").flag(); }

  static Elements<int64_t> divisor(const Job& job, const Shape& shape) {
    if (job.attribute("reduction").text() != "batchmean") return PlainLoss::divisor(job, shape);
    const Array batch = job.scratch<int64_t>({});
    fill(job.engine, batch, shape.empty() ? 1 : static_cast<double>(shape[0]));
    return Elements<int64_t>(batch);
  }

  OC_SCALAR T value(T x, T target) const {
    if (log_target) return std::exp(target) * (target - x);
    return target == 0 ? 0 : target * (std::log(target) - x);
  }
  OC_SCALAR T x_derivative(T /*x*/, T target) const {
    return log_target ? -std::exp(target) : -target;
  }
  OC_SCALAR T target_derivative(T x, T target) const {
    return log_target ? std::exp(target) * (target - x + 1) : std::log(target) + 1 - x;
  }
};

template <class Function>
Function loss_of(const Job& job) {
  Function function;
  function.read_attributes(job);
  return function;
}

template <class Function>
struct Pointwise {
  template <class T>
  static void forward(const Job& job) {
    const Array input = job.data_input(0);
    const Array wanted = job.data_input(1);
    require(wanted.shape == input.shape, "target has shape ", wanted.shape, ", not ", input.shape);
    const Elements<T> x(input);
    const Elements<T> target(wanted);
    const auto function = loss_of<Function>(job);
    const Array losses = job.scratch<T>(input.shape);
    map(job.engine, losses,
        [=] OC_HOST_DEVICE(int64_t i) -> T { return function.value(x[i], target[i]); });
    reduce_losses<T>(job, losses, Function::divisor(job, input.shape));
  }

  template <class T>
  static void backward(const Job& job) {
    const Array input = job.input(0);
    const Elements<T> x(input);
    const Elements<T> target(job.input(1));
    const auto function = loss_of<Function>(job);
    const ItemCotangent<T> g{Elements<T>(job.cotangent().broadcast_to(input.shape)),
                             Function::divisor(job, input.shape)};
    for (const size_t index : {0, 1}) {
      if (!job.call.wanted(index)) continue;
      map(job.engine, job.gradient(index), [=] OC_HOST_DEVICE(int64_t i) -> T {
        return g[i] * (index == 0 ? function.x_derivative(x[i], target[i])
                                  : function.target_derivative(x[i], target[i]));
      });
    }
  }
};

// The class of each item. operator() gives 0 for an ignored item, and otherwise 1.
struct Targets {
  explicit Targets(const Job& job)
      : classes(job.index_input(1)), ignored(job.attribute("ignore_index").integer()) {
    const Shape logits = job.call.input(0).shape();
    const Shape target = job.call.input(1).shape();
    require(logits.size() == 2 && logits[1] > 0 && target == Shape{logits[0]}, "logits ", logits,
            " do not suit targets ", target);
  }

  OC_HOST_DEVICE int64_t operator()(int64_t item) const { return classes[item] != ignored ? 1 : 0; }

  Elements<int64_t> classes;
  int64_t ignored;
};

double smoothing_of(const Job& job) {
  const double smoothing = job.attribute("label_smoothing").real();
  require(smoothing >= 0 && smoothing <= 1, "label_smoothing is ", smoothing, ", not 0 to 1");
  return smoothing;
}

struct CrossEntropy {
  template <class T>
  static void forward(const Job& job) {
    const Targets targets(job);
    const Array logits = job.input(0);
    const int64_t classes = logits.shape[1];
    const Rows<T> rows(job, logits, classes);
    const Exponentials<T> row = exponentiate(rows, logits);
    const auto smoothing = static_cast<T>(smoothing_of(job));
    const Elements<T> overall =
        rows.summed([=] OC_HOST_DEVICE(int64_t i) { return row.log_softmax(i); });
    const Array losses = job.scratch<T>({rows.count});
    map(job.engine, losses, [=] OC_HOST_DEVICE(int64_t item) -> T {
      if (targets(item) == 0) return 0;
      const int64_t first = item * classes;
      const T loss = -row.log_softmax(first + resolve_index(targets.classes[item], classes));
      if (smoothing == 0) return loss;
      return (1 - smoothing) * loss - smoothing * (overall[first] / static_cast<T>(classes));
    });
    reduce_losses<T>(job, losses, divisor_of(job, rows.count, targets));
  }

  template <class T>
  static void backward(const Job& job) {
    const Targets targets(job);
    const Array logits = job.input(0);
    const int64_t classes = logits.shape[1];
    const Exponentials<T> row = exponentiate(Rows<T>(job, logits, classes), logits);
    const auto smoothing = static_cast<T>(smoothing_of(job));
    const ItemCotangent<T> g{Elements<T>(job.cotangent().broadcast_to({logits.shape[0]})),
                             divisor_of(job, logits.shape[0], targets)};
    map(job.engine, job.gradient(0), [=] OC_HOST_DEVICE(int64_t i) -> T {
      const int64_t item = i / classes;
      if (targets(item) == 0) return 0;
      const T peak = targets.classes[item] == i % classes ? 1 - smoothing : 0;
      return (row.softmax(i) - (peak + smoothing / static_cast<T>(classes))) * g[item];
    });
  }
};

// The weight of each item's class, or 0 if the item is ignored.
template <class T>
struct ItemWeight {
  Targets targets;
  int64_t classes;
  bool is_weighted;
  const T* weights;

  explicit ItemWeight(const Job& job)
      : targets(job),
        classes(job.call.input(0).shape()[1]),
        is_weighted(job.call.has_input(2)),
        weights(is_weighted ? plain<T>(plain_input(job, 2, {classes})) : nullptr) {}

  OC_HOST_DEVICE int64_t class_of(int64_t item) const {
    return resolve_index(targets.classes[item], classes);
  }
  OC_HOST_DEVICE T operator()(int64_t item) const {
    if (targets(item) == 0) return 0;
    return is_weighted ? weights[class_of(item)] : 1;
  }

  // What the reduction divides by.
  Elements<T> divisor(const Job& job, int64_t items) const {
    const Array total = job.scratch<T>({});
    if (reduction_of(job) == "mean") {
      map_and_sum_to<T>(job, total, {items}, *this);
    } else {
      fill(job.engine, total, 1);
    }
    return Elements<T>(total);
  }
};

struct NllLoss {
  template <class T>
  static void forward(const Job& job) {
    const ItemWeight<T> weight(job);
    const Array input = job.input(0);
    const Elements<T> x(input);
    const Array losses = job.scratch<T>({input.shape[0]});
    map(job.engine, losses, [=] OC_HOST_DEVICE(int64_t item) -> T {
      if (weight.targets(item) == 0) return 0;
      return -x[item * weight.classes + weight.class_of(item)] * weight(item);
    });
    reduce_losses<T>(job, losses, weight.divisor(job, input.shape[0]));
  }

  template <class T>
  static void backward(const Job& job) {
    const ItemWeight<T> weight(job);
    const int64_t items = job.call.input(0).shape()[0];
    const Elements<T> g(job.cotangent().broadcast_to({items}));
    const Elements<T> divisor = weight.divisor(job, items);
    map(job.engine, job.gradient(0), [=] OC_HOST_DEVICE(int64_t i) -> T {
      const int64_t item = i / weight.classes;
      if (weight.targets(item) == 0 || weight.class_of(item) != i % weight.classes) return 0;
      return -weight(item) * (g[item] / divisor[0]);
    });
  }
};

const Definitions definitions{
    define<NllLoss>("nll_loss"),
    define<Pointwise<Huber>>("huber_loss"),
    define<Pointwise<Divergence>>("kl_div"),
    define<CrossEntropy>("cross_entropy"),
    define<Pointwise<LogisticLoss>>("binary_cross_entropy_with_logits"),
    define<Pointwise<SquaredError>>("mse_loss"),
};

}  // namespace
}  // namespace opconform::kernels::loss_ops
