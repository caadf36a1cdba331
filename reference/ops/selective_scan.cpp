#include "reference/families/decays.hpp"
#include "reference/families/labelled_axes.hpp"
#include "reference/families/ranged.hpp"
#include "reference/numbers/accumulators.hpp"
#include "reference/numbers/logistic.hpp"

namespace opconform::selective_scan_ops {
namespace {

enum Input : size_t { kX, kDt, kA, kB, kC, kD, kZ, kDtBias, kState };

constexpr std::array<LabelledInput, 9> kInputs{{{"x", "bdl"},
                                                {"dt", "bdl"},
                                                {.name = "a", .axes = "dn", .mixed = true},
                                                {"b", "bnl"},
                                                {"c", "bnl"},
                                                {"d", "d", true, true},
                                                {"z", "bdl", true},
                                                {"dt_bias", "d", true, true},
                                                {"state", "bdn", true, true}}};

/// That of Mamba-2.
constexpr int64_t kLongestChunk = 256;

/// A sum of terms that decay. A parallel scan groups the terms in its own way, so each rounding
/// is charged on their decayed magnitudes, and not on a total in which they may have cancelled.
class DecayingSum {
 public:
  explicit DecayingSum(Ball start) : total_(start), magnitude_(start.reach()) {}

  [[nodiscard]] Ball total() const { return total_; }

  void decay(Ball factor) {
    total_ = total_ * factor;
    // A product of several factors may underflow before it meets an earlier, larger term.
    largest_ = std::max(largest_, magnitude_);
    if (total_.is_finite())
      total_.radius += factor.radius * magnitude_ + current_arithmetic.step.underflow * largest_;
    magnitude_ *= std::abs(factor.value);
    charge_rounding();
  }

  void add(Ball term) {
    total_ = total_ + term;
    magnitude_ += term.reach();
    charge_rounding();
  }

 private:
  void charge_rounding() {
    if (std::isnan(total_.value)) return;
    // An infinity may meet a product of decays that has underflowed.
    const bool is_in_range = magnitude_ < current_arithmetic.step.overflow_at;
    const double relative =
        std::max(current_arithmetic.step.relative, current_arithmetic.sum.relative);
    total_.radius = is_in_range ? total_.radius + relative * magnitude_ : kInfinity;
  }

  Ball total_;
  double magnitude_;
  double largest_ = 0;
};

/// One channel of one sequence. Its rows have an element for each step.
class Channel {
 public:
  Channel(const Call& call, const LabelledAxes& axes, int64_t row)
      : call_(call),
        row_(row),
        index_(row % axes['d']),
        sequence_(row / axes['d']),
        length_(axes['l']),
        states_(axes['n']),
        has_softplus_(call.attributes.flag("softplus")),
        raw_(length_),
        delta_(length_),
        y_(length_) {
    for (int64_t t = 0; t < length_; ++t) {
      raw_[t] = at(kDt, t) + element_or_zero(call, kDtBias, index_);
      delta_[t] = has_softplus_ ? softplus(raw_[t]) : raw_[t];
      if (call.has(kD)) y_[t].add_product(call.input(kD).reals[index_], at(kX, t));
    }
  }

  void forward(Answer& answer) {
    for (int64_t n = 0; n < states_; ++n)
      answer.results[1].reals[row_ * states_ + n] = scan(n, decays(n)).back();
    for (int64_t t = 0; t < length_; ++t) {
      const Ball y = y_[t].total();
      answer.results[0].reals[row_ * length_ + t] = call_.has(kZ) ? y * silu(at(kZ, t)) : y;
    }
  }

  /// Adds this channel's terms to `sums`, which has a sum for each element of each input but z.
  void backward(const Upstream& upstream, std::vector<std::vector<Sum<>>>& sums,
                Answer& gradients) {
    const std::span g = std::span(upstream.cotangents[0].reals).subspan(row_ * length_, length_);
    Row of_y(g.begin(), g.end());
    for (int64_t t = 0; t < length_ && call_.has(kZ); ++t) of_y[t] = g[t] * silu(at(kZ, t));
    std::vector<Sum<>> of_delta(length_);
    for (int64_t n = 0; n < states_; ++n) {
      const Row factors = decays(n);
      const Row h = scan(n, factors);
      DecayingSum of_h(upstream.cotangents[1].reals[row_ * states_ + n]);
      const double largest_h = std::ranges::max(h, {}, &Ball::reach).reach();
      bool may_overflow = false;
      for (int64_t t = length_; t-- > 0;) {
        of_h.add(of_y[t] * shared(kC, n, t));
        const Ball of_input = of_h.total() * shared(kB, n, t);
        // Mamba's kernel finds the decayed state by taking the input off the new one.
        Ball of_log = of_h.total() * hull(factors[t] * h[t], h[t + 1] - input(n, t));
        // A parallel scan multiplies a later gradient by an earlier state before the decays
        // between.
        may_overflow |= !is_in_range(of_h.total().reach() * largest_h);
        if (may_overflow) of_log.radius = kInfinity;
        sums[kC][shared_position(n, t)].add_product(of_y[t], h[t + 1]);
        sums[kB][shared_position(n, t)].add_product(of_h.total(), delta_[t] * at(kX, t));
        sums[kA][index_ * states_ + n].add_product(of_log, delta_[t]);
        sums[kX][row_ * length_ + t].add_product(of_input, delta_[t]);
        of_delta[t].add_product(of_input, at(kX, t));
        of_delta[t].add_product(of_log, rate(n));
        of_h.decay(factors[t]);
      }
      if (call_.has(kState)) sums[kState][row_ * states_ + n].add(of_h.total());
    }
    for (int64_t t = 0; t < length_; ++t) {
      const int64_t i = row_ * length_ + t;
      const Ball of_dt = of_delta[t].total() * (has_softplus_ ? sigmoid(raw_[t]) : 1);
      sums[kDt][i].add(of_dt);
      if (call_.has(kDtBias)) sums[kDtBias][index_].add(of_dt);
      if (call_.has(kD)) {
        sums[kD][index_].add_product(of_y[t], at(kX, t));
        sums[kX][i].add_product(of_y[t], call_.input(kD).reals[index_]);
      }
      if (!call_.has(kZ)) continue;
      // That kernel also keeps the output from before the gate in a tensor of the dtype.
      const Ball y = through_storage(y_[t].total(), call_.input(kX).dtype);
      gradients.results[kZ].reals[i] = g[t] * y * silu_slope(at(kZ, t), sigmoid(at(kZ, t)));
    }
  }

 private:
  [[nodiscard]] Ball at(Input input, int64_t t) const {
    return call_.input(input).reals[row_ * length_ + t];
  }
  [[nodiscard]] int64_t shared_position(int64_t n, int64_t t) const {
    return (sequence_ * states_ + n) * length_ + t;
  }
  /// An element of b or c, which all channels share.
  [[nodiscard]] Ball shared(Input input, int64_t n, int64_t t) const {
    return call_.input(input).reals[shared_position(n, t)];
  }
  [[nodiscard]] Ball rate(int64_t n) const { return call_.input(kA).reals[index_ * states_ + n]; }

  /// The three factors may be multiplied in any order.
  [[nodiscard]] Ball input(int64_t n, int64_t t) const {
    return hull(delta_[t] * at(kX, t) * shared(kB, n, t), delta_[t] * shared(kB, n, t) * at(kX, t));
  }

  [[nodiscard]] Row decays(int64_t n) const {
    Row logs(length_);
    for (int64_t t = 0; t < length_; ++t) logs[t] = delta_[t] * rate(n);
    return decays_from_logs(logs, kLongestChunk);
  }

  /// One element of the state, at the start and after each step. Adds its terms to the outputs.
  Row scan(int64_t n, const Row& factors) {
    Row h(length_ + 1);
    h[0] = element_or_zero(call_, kState, row_ * states_ + n);
    DecayingSum state(h[0]);
    for (int64_t t = 0; t < length_; ++t) {
      state.decay(factors[t]);
      state.add(input(n, t));
      h[t + 1] = state.total();
      y_[t].add_product(h[t + 1], shared(kC, n, t));
    }
    return h;
  }

  const Call& call_;
  int64_t row_, index_, sequence_, length_, states_;
  bool has_softplus_;
  /// The step size, before and after its softplus.
  Row raw_, delta_;
  /// The output before its gate.
  std::vector<Sum<>> y_;
};

void scan_channels(const Call& call, Answer& answer) {
  const LabelledAxes axes(call, kInputs);
  for (int64_t row = 0; row < axes.cost("bd"); ++row) Channel(call, axes, row).forward(answer);
}

void scan_gradients(const Call& call, const Upstream& upstream, Answer& gradients) {
  const LabelledAxes axes(call, kInputs);
  std::vector<std::vector<Sum<>>> sums(call.inputs.size());
  for (size_t input = 0; input < sums.size(); ++input)
    sums[input].resize(input == kZ ? 0 : gradients.results[input].reals.size());
  for (int64_t row = 0; row < axes.cost("bd"); ++row)
    Channel(call, axes, row).backward(upstream, sums, gradients);
  for (size_t input = 0; input < sums.size(); ++input) {
    // In these sums, no two terms depend on the same cotangent.
    const bool has_own_signs = input == kB || input == kC || input == kD;
    write_totals(sums[input], gradients.results[input].reals.data(),
                 deviations_if(has_own_signs && call.random.cotangents));
  }
}

const Definitions definitions{ranged({
    .name = "selective_scan",
    .infer =
        [](const Call& call) {
          const Shape state = LabelledAxes(call, kInputs).shape("bdn");
          return OutputTypes{call.input(kX), {state_dtype(call, kState), state}};
        },
    .forward = scan_channels,
    .backward = scan_gradients,
    .parts =
        [](const Call& call, size_t input) {
          return LabelledAxes(call, kInputs).parts(kInputs.at(input).axes, {"bdl", "bdn"});
        },
    // Each element of the state takes an exponential at each step, which costs about as much as
    // eight multiply-adds.
    .work =
        [](const Call& call) {
          return saturating_product(8, LabelledAxes(call, kInputs).cost("bdln"));
        },
    .intermediates = [](const Call& call) { return 3 * LabelledAxes(call, kInputs).cost("bdln"); },
})};

}  // namespace
}  // namespace opconform::selective_scan_ops
