#pragma once

#include "reference/numbers/ball.hpp"
#include "reference/numbers/integer.hpp"

namespace opconform {

/// A sum whose bound holds for every order of summation.
template <class Number = Ball>
class Sum;

template <>
class Sum<Ball> {
 public:
  /// What add_product gives for finite, exact factors: `terms` counts the products that are not
  /// zero, and `integral` says that those all have whole factors.
  static Sum of_products(double value, double magnitude, int64_t terms, bool integral) {
    Sum sum;
    sum.value_ = value;
    sum.magnitude_ = magnitude;
    sum.terms_ = terms;
    sum.integral_ = integral;
    sum.has_products_ = true;
    return sum;
  }

  void add(Ball term) {
    value_ += term.value;
    if (!term.is_finite()) {
      unconstrained_ |= term.is_unconstrained();
    } else if (!term.is_exactly(0)) {
      radius_ += term.radius;
      magnitude_ += term.reach();
      integral_ = integral_ && term.is_exact() && term.value == std::trunc(term.value);
      ++terms_;
    }
  }

  void add_product(Ball x, Ball y) {
    has_products_ = true;
    if (x.is_finite() && y.is_finite()) {
      const Ball term = exact_product(x, y);
      // A product can round to a whole number even in double.
      integral_ = integral_ && (term.value == 0 ||
                                (x.value == std::trunc(x.value) && y.value == std::trunc(y.value)));
      add(std::isinf(term.value) ? unconstrained(term.value) : term);
    } else {
      // A kernel may skip zeros, so a non-finite value that meets one may or may not spread.
      add(x.reaches_zero() || y.reaches_zero() ? unconstrained(x.value * y.value) : x * y);
    }
  }

  [[nodiscard]] Ball total() const {
    const bool is_one_number =
        terms_ <= 1 && !has_products_ && !unconstrained_ && std::isfinite(value_);
    return is_one_number ? Ball(value_, radius_) : bounded(true);
  }
  /// The sum divided by `count`, whether the terms are scaled before or after they are added.
  [[nodiscard]] Ball mean(int64_t count) const;

 private:
  [[nodiscard]] Ball bounded(bool integers_are_exact) const;

  double value_ = 0;
  double radius_ = 0;
  double magnitude_ = 0;
  int64_t terms_ = 0;
  bool integral_ = true;
  bool has_products_ = false;
  bool unconstrained_ = false;
};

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

/// A product whose bound holds for every order of multiplication.
template <class Number = Ball>
class Product;

template <>
class Product<Ball> {
 public:
  void multiply(Ball factor);
  [[nodiscard]] Ball total() const;

 private:
  Ball total_ = 1;
  double largest_partial_ = 1;
  double smallest_partial_ = 1;
  int64_t factors_ = 0;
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
