#include "reference/families/decays.hpp"
#include "reference/families/labelled_axes.hpp"
#include "reference/families/ranged.hpp"
#include "reference/families/vector_ball.hpp"
#include "reference/numbers/accumulators.hpp"
#include "reference/numbers/functions.hpp"

namespace opconform::delta_rule_ops {
namespace {

enum Input : size_t { kQ, kK, kV, kG, kBeta, kState };

constexpr std::array<LabelledInput, 6> kInputs{{{"q", "blhk"},
                                                {"k", "blhk"},
                                                {"v", "blhv"},
                                                {.name = "g", .axes = "blh", .mixed = true},
                                                {.name = "beta", .axes = "blh", .mixed = true},
                                                {"state", "bhkv", true, true}}};

constexpr double kNormEpsilon = 1e-6;

/// A query or a key as the recurrence uses it: perhaps normalised, and then scaled.
class Direction {
 public:
  Direction(std::span<const Ball> x, bool normalize, Ball scale) : x_(x), scale_(scale) {
    if (!normalize) return;
    Sum<> squares;
    for (const Ball element : x) squares.add_product(element, element);
    const Ball total = squares.total() + constant(kNormEpsilon);
    inverse_norm_ = hull(real::rsqrt(total), 1 / real::sqrt(total));
  }

  [[nodiscard]] VectorBall vector() const {
    Row scaled(x_.size());
    for (size_t i = 0; i < scaled.size(); ++i) scaled[i] = unit(i) * scale_;
    return VectorBall(scaled);
  }

  /// From the gradient of vector(), that of x.
  void write_gradient(std::span<const Sum<>> sums, Ball* gradient) const {
    for (size_t i = 0; i < sums.size(); ++i) gradient[i] = sums[i].total() * scale_;
    if (!inverse_norm_) return;
    Sum<> sum;
    for (size_t i = 0; i < sums.size(); ++i) sum.add_product(gradient[i], unit(i));
    const Ball along = sum.total();
    for (size_t i = 0; i < sums.size(); ++i)
      gradient[i] = gradient[i] * *inverse_norm_ - along * unit(i) * *inverse_norm_;
  }

 private:
  [[nodiscard]] Ball unit(size_t i) const { return x_[i] * inverse_norm_.value_or(1); }

  std::span<const Ball> x_;
  Ball scale_;
  std::optional<Ball> inverse_norm_;
};

/// One head of one sequence. Each column of its state has a recurrence of its own.
class Head {
 public:
  Head(const Call& call, const LabelledAxes& axes, int64_t index)
      : call_(call),
        index_(index),
        heads_(axes['h']),
        length_(axes['l']),
        rows_(axes['k']),
        columns_(axes['v']),
        normalize_(call.attributes.flag("normalize")),
        scale_(call.attributes.is_null("scale") ? real::rsqrt(static_cast<double>(rows_))
                                                : constant(call.attributes.real("scale"))) {
    Row logs(length_);
    for (int64_t t = 0; t < length_; ++t) {
      queries_.push_back(direction(kQ, t).vector());
      keys_.push_back(direction(kK, t).vector());
      logs[t] = call.input(kG).reals[token(t)];
    }
    decays_ = decays_from_logs(logs, kDeltaRuleChunk);
  }

  void forward(Answer& answer) const {
    Row& out = answer.results[0].reals;
    for (int64_t j = 0; j < columns_; ++j) {
      VectorBall state = initial_state(j);
      for (int64_t t = 0; t < length_; ++t) {
        state.scale(decays_[t]);
        state.correct(keys_[t], value(t, j), beta(t));
        out[token(t) * columns_ + j] = state.dot(queries_[t]);
      }
      write_column(state, j, answer.results[1]);
      // A chunked kernel multiplies later steps by zero, which spreads NaN to earlier ones.
      for (int64_t t = 0; t < length_ && !state.is_finite(); ++t)
        out[token(t) * columns_ + j].radius = kInfinity;
    }
  }

  void backward(const Upstream& upstream, Answer& gradients) const {
    Sums sums{.q = std::vector<Sum<>>(length_ * rows_),
              .k = std::vector<Sum<>>(length_ * rows_),
              .g = std::vector<Sum<>>(length_),
              .beta = std::vector<Sum<>>(length_),
              .bulk = std::vector<double>(length_)};
    for (int64_t j = 0; j < columns_; ++j) add_column(j, upstream, sums, gradients);
    for (int64_t t = 0; t < length_; ++t) {
      for (const Input input : {kQ, kK}) {
        direction(input, t).write_gradient(
            std::span(input == kQ ? sums.q : sums.k).subspan(t * rows_, rows_),
            &gradients.results[input].reals[token(t) * rows_]);
      }
      gradients.results[kBeta].reals[token(t)] = sums.beta[t].total();
      Ball& of_g = gradients.results[kG].reals[token(t)] = sums.g[t].total();
      // A chunked kernel finds it as a running sum of terms that mostly cancel, from the end of
      // the chunk. So it keeps the roundings of those steps, however small the result is.
      for (int64_t later = t; later < std::min(t + kDeltaRuleChunk, length_); ++later)
        of_g.radius += 4 * current_arithmetic.sum.relative * sums.bulk[later];
      if (!is_in_range(of_g)) of_g.radius = kInfinity;
    }
  }

 private:
  /// Over the columns, for each step.
  struct Sums {
    std::vector<Sum<>> q, k, g, beta;
    std::vector<double> bulk;
  };

  /// The gradient of a state follows the same rule as the state, backwards and with no targets.
  void add_column(int64_t j, const Upstream& upstream, Sums& sums, Answer& gradients) const {
    const auto cotangent = [&](int64_t t) {
      return upstream.cotangents[0].reals[token(t) * columns_ + j];
    };
    std::vector<VectorBall> decayed;
    decayed.reserve(length_);
    Row residuals(length_);
    std::vector<double> bulks(length_);
    VectorBall state = initial_state(j);
    for (int64_t t = 0; t < length_; ++t) {
      state.scale(decays_[t]);
      decayed.push_back(state);
      residuals[t] = state.correct(keys_[t], value(t, j), beta(t));
      bulks[t] = state.bulk();
      for (int64_t i = 0; i < rows_; ++i) sums.q[t * rows_ + i].add_product(state[i], cotangent(t));
    }
    VectorBall of_state = column_of(upstream.cotangents[1], j);
    for (int64_t t = length_; t-- > 0;) {
      of_state.add(queries_[t], cotangent(t));
      sums.bulk[t] += of_state.bulk() * bulks[t];
      const Ball correction = beta(t) * residuals[t];
      for (int64_t i = 0; i < rows_; ++i)
        sums.k[t * rows_ + i].add_product(of_state[i], correction);
      const Ball of_correction = -of_state.correct(keys_[t], 0, beta(t));
      const Ball of_v = beta(t) * of_correction;
      gradients.results[kV].reals[token(t) * columns_ + j] = of_v;
      for (int64_t i = 0; i < rows_; ++i) sums.k[t * rows_ + i].add_product(decayed[t][i], -of_v);
      sums.beta[t].add_product(of_correction, residuals[t]);
      sums.g[t].add(of_state.dot(decayed[t]));
      of_state.scale(decays_[t]);
    }
    if (call_.has(kState)) write_column(of_state, j, gradients.results[kState]);
  }

  [[nodiscard]] int64_t token(int64_t t) const {
    return (index_ / heads_ * length_ + t) * heads_ + index_ % heads_;
  }
  [[nodiscard]] Ball beta(int64_t t) const { return call_.input(kBeta).reals[token(t)]; }
  [[nodiscard]] Ball value(int64_t t, int64_t j) const {
    return call_.input(kV).reals[token(t) * columns_ + j];
  }
  [[nodiscard]] Direction direction(Input input, int64_t t) const {
    return {std::span(call_.input(input).reals).subspan(token(t) * rows_, rows_), normalize_,
            input == kQ ? scale_ : 1};
  }

  [[nodiscard]] VectorBall column_of(const Tensor& states, int64_t j) const {
    Row column(rows_);
    for (int64_t i = 0; i < rows_; ++i)
      column[i] = states.reals[(index_ * rows_ + i) * columns_ + j];
    return VectorBall(column);
  }
  [[nodiscard]] VectorBall initial_state(int64_t j) const {
    return call_.has(kState) ? column_of(call_.input(kState), j) : VectorBall(Row(rows_));
  }
  void write_column(const VectorBall& column, int64_t j, Tensor& states) const {
    for (int64_t i = 0; i < rows_; ++i)
      states.reals[(index_ * rows_ + i) * columns_ + j] = column[i];
  }

  const Call& call_;
  int64_t index_, heads_, length_, rows_, columns_;
  bool normalize_;
  Ball scale_;
  std::vector<VectorBall> queries_, keys_;
  Row decays_;
};

Op gated_delta_rule() {
  Op op{.name = "gated_delta_rule"};
  op.infer = [](const Call& call) {
    const LabelledAxes axes(call, kInputs);
    require(axes['k'] > 0, "keys must not be empty");
    return OutputTypes{call.input(kV), {state_dtype(call, kState), axes.shape("bhkv")}};
  };
  op.forward = [](const Call& call, Answer& answer) {
    const LabelledAxes axes(call, kInputs);
    for (int64_t head = 0; head < axes.cost("bh"); ++head) Head(call, axes, head).forward(answer);
  };
  op.backward = [](const Call& call, const Upstream& upstream, Answer& gradients) {
    const LabelledAxes axes(call, kInputs);
    for (int64_t head = 0; head < axes.cost("bh"); ++head)
      Head(call, axes, head).backward(upstream, gradients);
  };
  op.parts = [](const Call& call, size_t input) {
    return LabelledAxes(call, kInputs).parts(kInputs.at(input).axes, {"blhv", "bhkv"});
  };
  op.work = [](const Call& call) { return 3 * LabelledAxes(call, kInputs).cost("blhkv"); };
  op.intermediates = [](const Call& call) { return LabelledAxes(call, kInputs).cost("blhkv"); };
  return ranged(std::move(op));
}

const Definitions definitions{gated_delta_rule()};

}  // namespace
}  // namespace opconform::delta_rule_ops
