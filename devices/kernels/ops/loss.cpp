// Losses: one per item, and then their mean or sum.
#include <cmath>
#include <string_view>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/functions/logistic.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/steps/exponentials.hpp"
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

template <class T>
void reduce_losses(const Job& job, const Array& losses, const Elements<int64_t>& divisor) {
  if (reduction_of(job) == "none") return copy(job.engine, job.result(losses.shape), losses);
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

struct SquaredError {
  OC_SCALAR T value(T x, T target) const { return (x - target) * (x - target); }
  OC_SCALAR T x_derivative(T x, T target) const { return 2 * (x - target); }
  OC_SCALAR T target_derivative(T x, T target) const { return 2 * (target - x); }
};

struct LogisticLoss {
  OC_SCALAR T value(T x, T target) const {
    return target * Softplus().value(-x) + (1 - target) * Softplus().value(x);
  }
  OC_SCALAR T x_derivative(T x, T target) const { return Sigmoid().value(x) - target; }
  OC_SCALAR T target_derivative(T x, T /*target*/) const { return -x; }
};

template <class Function>
struct Pointwise {
  template <class T>
  static void forward(const Job& job) {
    const Array input = job.data_input(0);
    const Array wanted = job.data_input(1);
    require(wanted.shape == input.shape, "target has shape ", wanted.shape, ", not ", input.shape);
    const Elements<T> x(input);
    const Elements<T> target(wanted);
    const Array losses = job.scratch<T>(input.shape);
    map(job.engine, losses,
        [=] OC_HOST_DEVICE(int64_t i) -> T { return Function().value(x[i], target[i]); });
    reduce_losses<T>(job, losses, divisor_of(job, input.size(), CountEveryItem()));
  }

  template <class T>
  static void backward(const Job& job) {
    const Array input = job.input(0);
    const Elements<T> x(input);
    const Elements<T> target(job.input(1));
    const ItemCotangent<T> g{Elements<T>(job.cotangent().broadcast_to(input.shape)),
                             divisor_of(job, input.size(), CountEveryItem())};
    for (const size_t index : {0, 1}) {
      if (!job.call.wanted(index)) continue;
      map(job.engine, job.gradient(index), [=] OC_HOST_DEVICE(int64_t i) -> T {
        return g[i] * (index == 0 ? Function().x_derivative(x[i], target[i])
                                  : Function().target_derivative(x[i], target[i]));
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
    const double smoothing = job.attribute("label_smoothing").real();
    require(smoothing >= 0 && smoothing <= 1, "label_smoothing is ", smoothing, ", not 0 to 1");
  }

  OC_HOST_DEVICE int64_t operator()(int64_t item) const { return classes[item] != ignored ? 1 : 0; }

  Elements<int64_t> classes;
  int64_t ignored;
};

struct CrossEntropy {
  template <class T>
  static void forward(const Job& job) {
    const Targets targets(job);
    const Array logits = job.input(0);
    const int64_t classes = logits.shape[1];
    const Rows<T> rows(job, logits, classes);
    const Exponentials<T> row = exponentiate(rows, logits);
    const auto smoothing = static_cast<T>(job.attribute("label_smoothing").real());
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
    const auto smoothing = static_cast<T>(job.attribute("label_smoothing").real());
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

const Definitions definitions{
    define<CrossEntropy>("cross_entropy"),
    define<Pointwise<LogisticLoss>>("binary_cross_entropy_with_logits"),
    define<Pointwise<SquaredError>>("mse_loss"),
};

}  // namespace
}  // namespace opconform::kernels::loss_ops
