#include "reference/families/exponentials.hpp"
#include "reference/families/loss_reduction.hpp"
#include "reference/families/ranged.hpp"
#include "reference/numbers/functions.hpp"

namespace opconform::classification_ops {
namespace {

constexpr size_t kTarget = 1;
constexpr size_t kWeight = 2;

void require_classes(const Call& call) {
  const int64_t ignored = call.attributes.integer("ignore_index");
  const int64_t classes = call.input(0).shape[1];
  for (const Integer target : call.input(kTarget).integers) {
    require(target.value == ignored || (target.value >= 0 && target.value < classes),
            "a target is neither a class nor ignore_index");
  }
}

/// The rows of logits, and the distribution over the classes that each is held to.
class Classification {
 public:
  explicit Classification(const Call& call)
      : logits_(call.input(0)),
        targets_(call.input(kTarget).integers),
        classes_(logits_.shape[1]),
        ignored_(call.attributes.integer("ignore_index")),
        smoothing_(call.attributes.real("label_smoothing")),
        reduction_(call,
                   std::ssize(targets_) - std::ranges::count(targets_, ignored_, &Integer::value)) {
    require_classes(call);
  }

  [[nodiscard]] Row losses() const {
    Row each(targets_.size());
    for (size_t item = 0; item < each.size(); ++item) {
      const Row x = row(item);
      if (targets_[item].value != ignored_) {
        each[item] = loss(x, targets_[item].value);
      } else if (!std::ranges::all_of(x, &Ball::is_finite)) {
        each[item] = unconstrained(0);
      }
    }
    return reduction_.apply(std::move(each));
  }

  void gradient(const Upstream& upstream, Row& result) const {
    const Ball floor = smoothing_ == 0 ? 0 : constant(smoothing_) / constant(classes());
    const Ball peak = smoothing_ == 0 ? 1 : 1 - constant(smoothing_) + floor;
    for (size_t item = 0; item < targets_.size(); ++item) {
      if (targets_[item].value == ignored_) continue;
      const Row x = row(item);
      const Exponentials exponentials(x);
      const Ball g = reduction_.cotangent(upstream, item);
      const auto wanted = [&](int64_t i) { return i == targets_[item].value ? peak : floor; };
      // Through log_softmax, a kernel adds the wanted distribution up although it comes to 1.
      Sum<> sum;
      for (int64_t i = 0; i < classes_; ++i) sum.add(wanted(i) * g);
      const Ball total = sum.total();
      for (int64_t i = 0; i < classes_; ++i) {
        const Ball p = exponentials.recomputed_softmax(i);
        result[item * classes_ + i] = hull((p - wanted(i)) * g, p * total - wanted(i) * g);
      }
    }
  }

 private:
  [[nodiscard]] double classes() const { return static_cast<double>(classes_); }

  [[nodiscard]] Row row(size_t item) const {
    return {logits_.reals.begin() + item * classes_, logits_.reals.begin() + (item + 1) * classes_};
  }

  /// From log_softmax, or as fused kernels do it, from logsumexp.
  [[nodiscard]] Ball loss(const Row& x, int64_t target) const {
    // Beside +inf the formula gives NaN, and its limit is as good an answer.
    if (std::ranges::count(x, kInfinity, &Ball::value) != 0 &&
        std::ranges::none_of(x, is_exact_nan))
      return unconstrained(kNaN);
    const Exponentials exponentials(x);
    const Ball at_target =
        hull(-exponentials.log_softmax(target), exponentials.logsumexp() - x[target]);
    if (smoothing_ == 0) return at_target;
    Sum<> sum;
    for (int64_t i = 0; i < classes_; ++i) sum.add(-exponentials.log_softmax(i));
    const Ball overall =
        hull(sum.mean(classes_), exponentials.logsumexp() - sum_of(x).mean(classes_));
    return (1 - constant(smoothing_)) * at_target + constant(smoothing_) * overall;
  }

  const Tensor& logits_;
  const std::vector<Integer>& targets_;
  int64_t classes_;
  int64_t ignored_;
  double smoothing_;
  LossReduction reduction_;
};

OutputTypes cross_entropy_type(const Call& call) {
  const Tensor& logits = call.input(0);
  require(is_float(logits.dtype) && !is_float(call.input(kTarget).dtype),
          "logits must be floats, and targets integers");
  require(logits.rank() == 2 && logits.shape[1] > 0, "logits must be [n, classes], with a class");
  require_shape(call.input(kTarget), {logits.shape[0]}, "target");
  const double smoothing = call.attributes.real("label_smoothing");
  require(smoothing >= 0 && smoothing <= 1, "label_smoothing must be from 0 to 1");
  return {{logits.dtype, LossReduction(call).shape({logits.shape[0]})}};
}

/// A loss is never negative but for rounding. Only smoothing has a sum of logits to subtract.
void cross_entropy_ranges(const Call& call, Ranges& ranges) {
  const Tensor& logits = call.input(0);
  double largest = 0;
  for (const Ball x : logits.reals) largest = std::max(largest, x.is_finite() ? x.reach() : 0);
  const double loss_of_mean =
      2 * current_arithmetic.sum.relative * static_cast<double>(logits.shape[1]);
  const double below_zero = loss_of_last_steps() * (1 + largest) +
                            call.attributes.real("label_smoothing") * loss_of_mean * largest;
  const int64_t items = call.attributes.text("reduction") == "sum" ? logits.shape[0] : 1;
  std::ranges::fill(ranges, Range{.low = -below_zero * static_cast<double>(items)});
}

Op cross_entropy() {
  Op op{.name = "cross_entropy", .infer = cross_entropy_type};
  op.forward = [](const Call& call, Answer& answer) {
    answer.results[0].reals = Classification(call).losses();
  };
  op.backward = [](const Call& call, const Upstream& upstream, Answer& gradients) {
    Classification(call).gradient(upstream, gradients.results[0].reals);
  };
  op.parts = [](const Call& call, size_t input) {
    return LossReduction(call).parts(call.input(kTarget).shape, call.input(input).shape);
  };
  return ranged(std::move(op), cross_entropy_ranges);
}

OutputTypes nll_loss_type(const Call& call) {
  const Tensor& x = call.input(0);
  require(is_float(x.dtype) && !is_float(call.input(kTarget).dtype),
          "x must be floats, and targets integers");
  require(x.rank() == 2 && x.shape[1] > 0, "x must be [n, classes], with a class");
  require_shape(call.input(kTarget), {x.shape[0]}, "target");
  if (call.has(kWeight)) {
    require_same_dtype(x, call.input(kWeight));
    require_shape(call.input(kWeight), {x.shape[1]}, "weight");
  }
  return {{x.dtype, LossReduction(call).shape({x.shape[0]})}};
}

/// The element of x that the target of an item names.
struct Pick {
  int64_t item;
  int64_t position;
  Ball weight;
};

/// Those of the items that are not ignored.
std::vector<Pick> picks_of(const Call& call) {
  require_classes(call);
  const int64_t ignored = call.attributes.integer("ignore_index");
  const Shape& shape = call.input(0).shape;
  std::vector<Pick> picks;
  for (int64_t item = 0; item < shape[0]; ++item) {
    const int64_t target = call.input(kTarget).integers[item].value;
    if (target == ignored) continue;
    picks.push_back({item, item * shape[1] + target,
                     call.has(kWeight) ? call.input(kWeight).reals[target] : 1});
  }
  return picks;
}

/// A mean with weights is a sum, divided by the total of the weights.
bool is_weighted_mean(const Call& call) {
  return call.has(kWeight) && call.attributes.text("reduction") == "mean";
}

Ball total_weight(const std::vector<Pick>& picks) {
  Sum<> total;
  for (const Pick& pick : picks) total.add(pick.weight);
  return total.total();
}

Op nll_loss() {
  Op op{.name = "nll_loss", .infer = nll_loss_type};
  op.forward = [](const Call& call, Answer& answer) {
    const std::vector<Pick> picks = picks_of(call);
    Row losses(call.input(kTarget).count());
    for (const Pick& pick : picks)
      losses[pick.item] = -call.input(0).reals[pick.position] * pick.weight;
    answer.results[0].reals = is_weighted_mean(call)
                                  ? Row{sum_of(losses).total() / total_weight(picks)}
                                  : LossReduction(call, std::ssize(picks)).apply(std::move(losses));
  };
  op.backward = [](const Call& call, const Upstream& upstream, Answer& gradients) {
    const std::vector<Pick> picks = picks_of(call);
    const LossReduction reduction(call, std::ssize(picks));
    std::optional<Ball> shared;
    // A kernel may keep the total from its forward pass, in a tensor of the dtype.
    if (is_weighted_mean(call)) {
      shared = upstream.cotangents[0].reals[0] /
               through_storage(total_weight(picks), call.input(0).dtype);
    }
    for (const Pick& pick : picks) {
      gradients.results[0].reals[pick.position] =
          -pick.weight * (shared ? *shared : reduction.cotangent(upstream, pick.item));
    }
  };
  op.parts = [](const Call& call, size_t input) {
    if (input == kWeight) return IndependentParts{};
    return LossReduction(call).parts(call.input(kTarget).shape, call.input(input).shape);
  };
  return ranged(std::move(op));
}

const Definitions definitions{cross_entropy(), nll_loss()};

}  // namespace
}  // namespace opconform::classification_ops
