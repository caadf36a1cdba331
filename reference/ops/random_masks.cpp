// Ops that toss a coin for each element.
#include <fmt/format.h>

#include <memory>

#include "reference/admission.hpp"
#include "reference/random/law.hpp"

namespace opconform::random_mask_ops {
namespace {

using draws::impossible_draw;
using draws::Sample;
using draws::Violations;

/// A device may toss with 16 bits, or compare numbers that it has rounded.
double slack_of_a_coin() { return std::max(0x1p-16, 2 * current_arithmetic.step.relative); }

OutputTypes bernoulli_type(const Call& call) {
  require(is_float(call.input(0).dtype), "the chances must be floats");
  return {call.input(0)};
}

void bernoulli(const Call& call, Answer& answer) {
  std::vector<double> chances;
  chances.reserve(call.input(0).reals.size());
  const double slack = slack_of_a_coin();
  double all_ones = 1;
  double all_zeros = 1;
  bool is_forced = true;
  draws::Stream stream = draws::stream_for(call);
  for (const Ball p : call.input(0).reals) {
    require(p.value >= 0 && p.value <= 1, "a chance is not from 0 to 1");
    answer.results[0].reals[chances.size()] = stream.unit() < p.value ? 1 : 0;
    chances.push_back(p.value);
    // A product of any use is not subnormal, and one that is would be slow.
    all_ones = p.value == 0 || all_ones < 0x1p-100 ? 0 : all_ones * std::min(p.value + slack, 1.0);
    all_zeros =
        p.value == 1 || all_zeros < 0x1p-100 ? 0 : all_zeros * std::min(1 - p.value + slack, 1.0);
    is_forced &= p.value == 0 || p.value == 1;
  }

  auto read = [slack, chances = std::move(chances)](const Tensor& got, Sample& sample) {
    draws::EventCount& ones = sample.events["are 1"];
    Violations violations;
    for (int64_t i = 0; i < std::ssize(chances); ++i) {
      const double p = chances[i];
      const bool is_one = got.reals[i].value == 1;
      if (is_one ? p == 0 : got.reals[i].value != 0 || p == 1)
        violations.push_back(impossible_draw(got, i,
                                             p == 0   ? "want 0"
                                             : p == 1 ? "want 1"
                                                      : "want 0 or 1"));
      sample.add_toss(is_one, p, slack);
      ones.add(is_one, p - slack, p + slack);
    }
    return violations;
  };
  draws::judge_by({.read = std::move(read),
                   .slack = {slack},
                   .chance_of_constant = all_ones + all_zeros,
                   .is_nearly_forced = is_forced},
                  call, answer);
}

OutputTypes dropout_type(const Call& call) {
  const double p = call.attributes.real("p");
  require(is_float(call.input(0).dtype), "the input must be a float");
  require(p >= 0 && p <= 1, "p must be from 0 to 1");
  return {call.input(0)};
}

/// What dropout may make of each element of a tensor: its input, or the upstream gradient.
class Dropout {
 public:
  Dropout(const Call& call, const Tensor& source)
      : p_(call.attributes.flag("training") ? call.attributes.real("p") : 0),
        relaxations_(current_arithmetic.precision.relaxations),
        kept_{source},
        is_finite_(source.reals.size()),
        shows_mask_(source.reals.size()) {
    const Ball share = 1 - constant(p_);
    const Ball scale = p_ == 1 ? 0 : 1 / share;
    const Admission admission(kept_, false, relaxations_);
    for (size_t i = 0; i < kept_.reals.size(); ++i) {
      Ball& x = kept_.reals[i];
      is_finite_[i] = x.is_finite();
      if (p_ > 0) x = p_ == 1 ? x * scale : hull(x * scale, x / share);
      shows_mask_[i] = p_ > 0 && is_finite_[i] && !admission.admits(i, Ball(0));
    }
  }

  [[nodiscard]] bool shows_mask(size_t i) const { return shows_mask_[i]; }

  /// The mask depends on the seed alone, so the reference has the same one in both directions.
  void draw(draws::Stream stream, Tensor& result) const {
    for (size_t i = 0; i < result.reals.size(); ++i)
      result.reals[i] = stream.unit() >= p_ ? kept_.reals[i] : Ball(is_finite_[i] ? 0 : kNaN);
  }

  Violations read(const Tensor& got, Sample& sample) const {
    const Admission admission(kept_, false, relaxations_);
    draws::EventCount& dropped = sample.events["are dropped"];
    Violations violations;
    for (int64_t i = 0; i < std::ssize(got.reals); ++i) {
      const double y = got.reals[i].value;
      // A device may multiply by its mask.
      const bool is_dropped = p_ > 0 && (y == 0 || (std::isnan(y) && !is_finite_[i]));
      if (!is_dropped && !admission.admits(i, got.reals[i])) {
        const double want = as_stored(kept_.reals[i].value, got.dtype);
        violations.push_back(impossible_draw(
            got, i,
            fmt::format("want {}{}", p_ > 0 ? "0 or " : "", describe_real(want, got.dtype))));
      }
      if (shows_mask_[i]) {
        sample.add_toss(!is_dropped, 1 - p_, slack_);
        dropped.add(is_dropped, p_ - slack_, p_ + slack_);
      } else {
        sample.add(0, 1);
        sample.place_anywhere();
      }
    }
    return violations;
  }

  /// A constant result has all elements dropped, or all kept and as good as equal.
  [[nodiscard]] double chance_of_constant() const {
    double greatest_low = -kInfinity;
    double least_high = kInfinity;
    for (size_t i = 0; i < kept_.reals.size(); ++i) {
      if (!shows_mask_[i]) continue;
      const double ulp = format_of(kept_.dtype).ulp(kept_.reals[i].reach());
      greatest_low = std::max(greatest_low, kept_.reals[i].low() - ulp);
      least_high = std::min(least_high, kept_.reals[i].high() + ulp);
    }
    // Or all overflow.
    const bool may_be_equal =
        greatest_low <= least_high || std::ranges::none_of(kept_.reals, [&](Ball x) {
          return x.reach() < format_of(kept_.dtype).largest && x.value != 0;
        });
    const auto tosses = std::ranges::count(shows_mask_, true);
    return std::pow(p_ + slack_, tosses) + (may_be_equal ? std::pow(1 - p_ + slack_, tosses) : 0);
  }

  [[nodiscard]] bool is_forced() const {
    return (p_ == 0 || p_ == 1) && !std::ranges::all_of(kept_.reals, &Ball::is_unconstrained);
  }

 private:
  double p_;
  double slack_ = slack_of_a_coin();
  Relaxations relaxations_;
  Result kept_;
  std::vector<bool> is_finite_;
  /// Whether the result tells if the element was dropped, as it does not for a zero.
  std::vector<bool> shows_mask_;
};

std::shared_ptr<const Dropout> drop_from(const Tensor& source, const Call& call, Answer& answer) {
  auto dropout = std::make_shared<const Dropout>(call, source);
  dropout->draw(draws::stream_for(call), answer.results[0]);
  draws::judge_by({.read = std::bind_front(&Dropout::read, dropout),
                   .slack = {slack_of_a_coin()},
                   .chance_of_constant = dropout->chance_of_constant(),
                   .is_nearly_forced = dropout->is_forced()},
                  call, answer);
  return dropout;
}

void dropout(const Call& call, Answer& answer) { drop_from(call.input(0), call, answer); }

/// A device may toss its coins again from the seed, or keep its mask, and then its own forward call
/// has that mask. Or it may read the mask from the output that it is given.
Check has_the_forward_mask(std::vector<bool> shows_mask, std::vector<bool> is_dropped_in_given) {
  auto run = [shows_mask = std::move(shows_mask),
              given = std::move(is_dropped_in_given)](const CaseResults& results) {
    const Tensor& gradient = results.own.front();
    if (results.forward.empty() || gradient.reals.size() != given.size()) return CheckResult{};
    const Tensor& output = results.forward.front();
    Violations violations;
    bool follows_given = true;
    for (int64_t i = 0; i < std::ssize(given); ++i) {
      if (!shows_mask[i]) continue;
      const bool is_dropped = gradient.reals[i].value == 0;
      follows_given &= is_dropped == given[i];
      if (is_dropped != (output.reals[i].value == 0))
        violations.push_back(impossible_draw(
            gradient, i,
            is_dropped ? "but the forward call with this seed kept that element"
                       : "but the forward call with this seed dropped that element"));
    }
    return follows_given ? CheckResult{} : CheckResult{std::move(violations)};
  };
  return {.constrains = false, .run = std::move(run)};
}

void dropout_gradient(const Call& call, const Upstream& upstream, Answer& gradients) {
  const Tensor& x = call.input(0);
  Tensor cotangent = upstream.cotangents[0];
  for (size_t i = 0; i < x.reals.size(); ++i) {
    if (!x.reals[i].is_finite()) cotangent.reals[i].radius = kInfinity;
  }
  const std::shared_ptr<const Dropout> backward = drop_from(cotangent, call, gradients);
  const Dropout forward(call, x);
  std::vector<bool> shows_mask(x.reals.size());
  std::vector<bool> is_dropped(x.reals.size());
  for (size_t i = 0; i < x.reals.size(); ++i) {
    shows_mask[i] = forward.shows_mask(i) && backward->shows_mask(i);
    is_dropped[i] = upstream.outputs[0].reals[i].value == 0;
  }
  gradients.checks.push_back(has_the_forward_mask(std::move(shows_mask), std::move(is_dropped)));
}

IndependentParts each_element(const Call& call, size_t /*input*/) {
  const IndexMap positions = identity_positions(call.input(0).shape);
  return {std::ssize(positions), positions, positions};
}

const Definitions definitions{
    {.name = "bernoulli", .infer = bernoulli_type, .forward = bernoulli, .is_random = true},
    {.name = "dropout",
     .infer = dropout_type,
     .forward = dropout,
     .backward = dropout_gradient,
     .parts = each_element,
     .is_random = true},
};

}  // namespace
}  // namespace opconform::random_mask_ops
