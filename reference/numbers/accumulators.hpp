#pragma once

#include "reference/numbers/ball.hpp"
#include "reference/numbers/integer.hpp"
#include "reference/numbers/random_signs.hpp"

namespace opconform {

inline bool is_whole(double x) {
  // From 2^52 on every double is whole, so adding it rounds.
  const double magnitude = std::min(std::abs(x), 0x1p52);
  return magnitude + 0x1p52 - 0x1p52 == magnitude;
}

/// Tightens the ball of a sum in a narrow format to what its terms can add up to. `magnitude` is
/// the sum of their reach(), and `radii` that of their radii.
[[gnu::cold, gnu::pure]] Ball within_reach_of_terms(Ball sum, double magnitude, double radii,
                                                    double terms);

/// Where the bound is relaxed, the part of `x` on the side of zero that `side` is on.
[[gnu::cold, gnu::pure]] Ball on_side_of(Ball x, double side);

/// A sum whose bound holds for every order of summation. Its steps are all inlined, since one call
/// in a loop, however seldom made, keeps the sum out of registers.
template <class Number = Ball>
class Sum;

template <>
class Sum<Ball> {
 public:
  /// Totals over the terms of a sum, all of which are finite.
  struct Totals {
    double value = 0;
    double radius = 0;
    /// Of each term's reach().
    double magnitude = 0;
    /// Of the squares of each term's reach() and radius. Infinite where they are not known.
    double squares = 0;
    double squared_radii = 0;
    /// The terms that are not zero.
    int64_t terms = 0;
    /// Those all have exact, whole factors.
    bool integral = true;
  };

  /// What add_product gives for such terms.
  static Sum of_products(const Totals& totals) {
    Sum sum;
    sum.value_ = totals.value;
    sum.radius_ = totals.radius;
    sum.magnitude_ = totals.magnitude;
    sum.squares_ = totals.squares;
    sum.squared_radii_ = totals.squared_radii;
    sum.terms_ = totals.terms;
    sum.integral_ = totals.integral;
    sum.has_products_ = true;
    return sum;
  }

  /// Adds the terms of another sum.
  void merge(const Sum& more) {
    value_ += more.value_;
    radius_ += more.radius_;
    magnitude_ += more.magnitude_;
    squares_ += more.squares_;
    squared_radii_ += more.squared_radii_;
    terms_ += more.terms_;
    integral_ &= more.integral_;
    has_products_ |= more.has_products_;
    unconstrained_ |= more.unconstrained_;
  }

  [[gnu::always_inline]] void add(Ball term) {
    value_ += term.value;
    if (term.reach() < kInfinity || term.is_finite()) [[likely]] {
      count(term);
      if (integral_) integral_ = term.is_exact() && is_whole(term.value);
    } else {
      unconstrained_ |= term.is_unconstrained();
    }
  }

  [[gnu::always_inline]] void add_product(Ball x, Ball y) {
    has_products_ = true;
    const Ball term = exact_product(x, y);
    if (!(term.reach() < kInfinity)) [[unlikely]]
      return add(unbounded_product(x, y));
    value_ += term.value;
    count(term);
    // A product can round to a whole number even in double.
    if (integral_)
      integral_ = term.is_exact() && (term.value == 0 || (is_whole(x.value) && is_whole(y.value)));
  }

  /// The true sum, with no bound.
  [[nodiscard]] double value() const { return value_; }
  /// The number of terms that are finite and not zero.
  [[nodiscard]] int64_t terms() const { return terms_; }

  [[nodiscard, gnu::always_inline]] Ball total() const { return bounded(integral_, kAnySigns); }
  [[nodiscard, gnu::always_inline]] Ball total_within(Deviations deviations) const {
    return bounded(integral_, deviations);
  }

  /// The sum divided by `count`, whether the terms are scaled before or after they are added.
  [[nodiscard, gnu::always_inline]] Ball mean(int64_t count,
                                              Deviations deviations = kAnySigns) const {
    const Ball total = bounded(false, deviations);
    Ball mean = total / constant(static_cast<double>(count));
    // Terms that are scaled first underflow one by one. Multiplying a subnormal is slow, so that
    // is left out where it is too small to change the radius.
    const double underflow = current_arithmetic.step.underflow;
    if (mean.radius * 0x1p-100 <= underflow && mean.is_finite())
      mean.radius += static_cast<double>(terms_) * underflow;
    if (total.radius == std::abs(total.value) && total.radius > 0) [[unlikely]]
      return on_side_of(mean, total.value);
    return mean;
  }

 private:
  /// The term for a product that overflows, or of which a factor is not finite.
  [[gnu::always_inline]] static Ball unbounded_product(Ball x, Ball y) {
    const Ball term = exact_product(x, y);
    if (x.is_finite() && y.is_finite())
      return std::isinf(term.value) ? unconstrained(term.value) : term;
    // A kernel may skip zeros, so a non-finite value that meets one may or may not spread.
    return x.reaches_zero() || y.reaches_zero() ? unconstrained(term.value)
                                                : non_finite_step(term.value, x, y);
  }

  // Zeros come at random, so a branch on them would cost more than adding them does.
  [[gnu::always_inline]] void count(Ball term) {
    radius_ += term.radius;
    magnitude_ += term.reach();
    squares_ += term.reach() * term.reach();
    squared_radii_ += term.radius * term.radius;
    terms_ += term.reach() > 0 ? 1 : 0;
  }

  [[nodiscard]] Ball bounded(bool integral, Deviations deviations) const;

  /// The most that terms of this total size, with these squares, can add up to.
  [[gnu::always_inline]] static double peak(double total, double squares, Deviations deviations) {
    // Squares that have underflowed say nothing.
    return squares > 0x1p-900 ? std::min(total, deviations.count * std::sqrt(squares)) : total;
  }

  double value_ = 0;
  double radius_ = 0;
  double magnitude_ = 0;
  double squares_ = 0;
  double squared_radii_ = 0;
  int64_t terms_ = 0;
  bool integral_ = true;
  bool has_products_ = false;
  bool unconstrained_ = false;
};

[[gnu::always_inline]] inline Ball Sum<Ball>::bounded(bool integral, Deviations deviations) const {
  const StepLoss& sum = current_arithmetic.sum;
  const StepLoss& step = current_arithmetic.step;
  if (unconstrained_) return unconstrained(value_);
  if (std::isnan(value_)) return value_;
  if (!has_products_ && terms_ <= 1) return {value_, std::isinf(value_) ? 0 : radius_};

  const double largest = std::min(sum.format->largest, step.format->largest);
  const double epsilon = std::max(sum.format->epsilon, step.format->epsilon);
  if (magnitude_ * (1 + epsilon) > largest) return unconstrained(value_);
  if (std::isinf(value_)) return value_;
  if (integral && magnitude_ * epsilon < 2) return value_;

  const auto terms = static_cast<double>(terms_);
  const bool is_random = deviations.count < kInfinity && terms_ >= kFewestRandomTerms;
  const double partial = is_random ? peak(magnitude_, squares_, deviations) : magnitude_;
  double radius = is_random ? peak(radius_, squared_radii_, deviations) : radius_;
  radius += terms *
            (2 * sum.relative * partial * (is_random ? deviations.on_average : 1) + sum.underflow);
  // Narrow steps round each term before it is added, and the total before it is used.
  if (step.relative > sum.relative) radius += 2 * step.relative * partial + terms * step.underflow;
  if (radius > magnitude_) [[unlikely]]
    return within_reach_of_terms({value_, radius}, magnitude_, radius_, terms);
  return {value_, radius};
}

template <>
class Sum<Integer> {
 public:
  void add(Integer term) { total_ = total_ + term; }
  void add_product(Integer x, Integer y) { add(x * y); }
  [[nodiscard]] Integer total() const { return total_; }

 private:
  Integer total_;
};

template <class Number>
Sum<Number> sum_of(const std::vector<Number>& terms) {
  Sum<Number> sum;
  for (const Number& term : terms) sum.add(term);
  return sum;
}

void write_totals(const std::vector<Sum<>>& sums, Ball* totals, Deviations deviations = kAnySigns);

/// A product whose bound holds for every order of multiplication.
template <class Number = Ball>
class Product;

template <>
class Product<Ball> {
 public:
  void multiply(Ball factor) {
    total_ = total_ * factor;
    has_a_sign_ &= !factor.reaches_zero();
    if (!factor.is_finite() || factor.value == 0) return;
    largest_partial_ *= std::max(std::abs(factor.value), 1.0);
    smallest_partial_ *= std::min(std::abs(factor.value), 1.0);
    ++factors_;
  }

  [[nodiscard]] Ball total() const;

 private:
  Ball total_ = 1;
  double largest_partial_ = 1;
  double smallest_partial_ = 1;
  int64_t factors_ = 0;
  bool has_a_sign_ = true;
};

template <>
class Product<Integer> {
 public:
  void multiply(Integer factor) { total_ = total_ * factor; }
  [[nodiscard]] Integer total() const { return total_; }

 private:
  Integer total_ = 1;
};

}  // namespace opconform
