#include "reference/families/exponentials.hpp"
#include "reference/families/ranged.hpp"
#include "reference/numbers/accumulators.hpp"
#include "reference/numbers/functions.hpp"
#include "reference/numbers/logistic.hpp"

namespace opconform::loss_ops {
namespace {

constexpr size_t kTarget = 1;

/// What the attribute `reduction` does to one loss per item. A mean is over `counted` of them.
class Reduction {
 public:
  explicit Reduction(const Call& call, int64_t counted = 0)
      : kind_(kind_of(call.attributes.text("reduction"))), counted_(counted) {}

  [[nodiscard]] Shape shape(const Shape& items) const {
    return kind_ == Kind::none ? items : Shape{};
  }

  [[nodiscard]] Row apply(Row losses) const {
    if (kind_ == Kind::none) return losses;
    return {kind_ == Kind::sum ? sum_of(losses).total() : sum_of(losses).mean(counted_)};
  }

  [[nodiscard]] Ball cotangent(const Upstream& upstream, int64_t item) const {
    const Ball g = upstream.cotangents[0].reals[kind_ == Kind::none ? item : 0];
    return kind_ == Kind::mean ? g / constant(static_cast<double>(counted_)) : g;
  }

  /// An independent part is an item, unless they all meet in one output.
  [[nodiscard]] IndependentParts parts(const Shape& items, const Shape& input) const {
    if (kind_ != Kind::none) return {};
    Shape padded = items;
    padded.resize(input.size(), 1);
    return {element_count(items), broadcast_positions(padded, input), identity_positions(items)};
  }

 private:
  enum class Kind { mean, sum, none };

  static Kind kind_of(std::string_view name) {
    require(name == "mean" || name == "sum" || name == "none",
            R"(reduction must be "mean", "sum" or "none")");
    return name == "mean" ? Kind::mean : name == "sum" ? Kind::sum : Kind::none;
  }

  Kind kind_;
  int64_t counted_;
};

/// A loss per element of two tensors of one shape. `gradients` gives those of x and the target.
Op pointwise_loss(std::string name, Ball (*loss)(Ball x, Ball target),
                  std::array<Ball, 2> (*gradients)(Ball x, Ball target, Ball cotangent)) {
  Op op{.name = std::move(name)};
  op.infer = [](const Call& call) {
    const Tensor& x = call.input(0);
    require(is_float(x.dtype), "the inputs must be floats");
    require_same_dtype(x, call.input(kTarget));
    require_shape(call.input(kTarget), x.shape, "target");
    return OutputTypes{{x.dtype, Reduction(call).shape(x.shape)}};
  };
  op.forward = [=](const Call& call, Answer& answer) {
    Row losses(call.input(0).count());
    std::ranges::transform(call.input(0).reals, call.input(kTarget).reals, losses.begin(), loss);
    answer.results[0].reals = Reduction(call, call.input(0).count()).apply(std::move(losses));
  };
  op.backward = [=](const Call& call, const Upstream& upstream, Answer& answer) {
    const Row& x = call.input(0).reals;
    const Reduction reduction(call, std::ssize(x));
    for (size_t i = 0; i < x.size(); ++i) {
      const auto both =
          gradients(x[i], call.input(kTarget).reals[i], reduction.cotangent(upstream, i));
      for (const size_t input : {0, 1}) answer.results[input].reals[i] = both[input];
    }
  };
  op.parts = [](const Call& call, size_t) {
    return Reduction(call).parts(call.input(0).shape, call.input(0).shape);
  };
  return op;
}

bool is_exactly_whole(Ball x) { return x.is_exact() && is_whole(x.value); }

Ball squared_error(Ball x, Ball target) {
  const Ball square = (x - target) * (x - target);
  // Small whole numbers lose nothing, which keeps a long sum of them exact.
  const bool exact = square.value * current_arithmetic.step.format->epsilon < 1 &&
                     is_exactly_whole(x) && is_exactly_whole(target);
  return exact ? square.value : square;
}

std::array<Ball, 2> squared_error_gradients(Ball x, Ball target, Ball g) {
  const Ball gradient = 2 * (x - target) * g;
  return {gradient, -gradient};
}

// The first formula gives the value. The other two are the usual ones, and cancel where the
// prediction is right.
Ball logistic_loss(Ball x, Ball target) {
  const auto [tail, if_negative, if_positive] = SoftplusPair(x);
  const Ball usual = hull((1 - target) * x + if_positive, max(x, 0) - x * target + tail);
  return hull(target * if_positive + (1 - target) * if_negative, usual);
}

std::array<Ball, 2> logistic_loss_gradients(Ball x, Ball target, Ball g) {
  const Ball p = sigmoid(x);
  // PyTorch's formula keeps its digits where the sigmoid rounds to 1.
  return {hull(p - target, (1 - target) * p - target * sigmoid(-x)) * g, -x * g};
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
    for (const Integer target : targets_) {
      require(target.value == ignored_ || (target.value >= 0 && target.value < classes_),
              "a target is neither a class nor ignore_index");
    }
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
  Reduction reduction_;
};

OutputTypes cross_entropy_type(const Call& call) {
  const Tensor& logits = call.input(0);
  require(is_float(logits.dtype) && !is_float(call.input(kTarget).dtype),
          "logits must be floats, and targets integers");
  require(logits.rank() == 2 && logits.shape[1] > 0, "logits must be [n, classes], with a class");
  require_shape(call.input(kTarget), {logits.shape[0]}, "target");
  const double smoothing = call.attributes.real("label_smoothing");
  require(smoothing >= 0 && smoothing <= 1, "label_smoothing must be from 0 to 1");
  return {{logits.dtype, Reduction(call).shape({logits.shape[0]})}};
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
    return Reduction(call).parts(call.input(kTarget).shape, call.input(input).shape);
  };
  return ranged(std::move(op), cross_entropy_ranges);
}

const Definitions definitions{
    ranged(pointwise_loss("mse_loss", squared_error, squared_error_gradients), never_negative),
    ranged(
        pointwise_loss("binary_cross_entropy_with_logits", logistic_loss, logistic_loss_gradients)),
    cross_entropy(),
};

}  // namespace
}  // namespace opconform::loss_ops
