// Kernels that really do round every step to 16 bits stay inside the relaxed bounds, however long
// their rows are.

#include <gtest/gtest.h>

#include "support/float_kernels.hpp"

namespace opconform::test {
namespace {

using Reals = std::vector<double>;

/// How a kernel rounds, and adds up.
struct Narrow {
  DType dtype;
  bool narrow_steps;
  bool pairwise;

  [[nodiscard]] double stored(double x) const { return as_stored(x, dtype); }
  [[nodiscard]] double step(double x) const {
    return narrow_steps ? stored(x) : static_cast<float>(x);
  }

  [[nodiscard]] double sum(std::span<const double> terms) const {
    if (terms.size() == 1) return terms[0];
    if (pairwise)
      return stored(sum(terms.first(terms.size() / 2)) + sum(terms.subspan(terms.size() / 2)));
    double total = 0;
    for (const double term : terms) total = stored(total + term);
    return total;
  }

  template <class Formula>
  [[nodiscard]] Reals each(Reals x, Formula formula) const {
    for (double& element : x) element = step(formula(element));
    return x;
  }

  [[nodiscard]] Reals softmax(const Reals& x) const {
    const double largest = std::ranges::max(x);
    const Reals weights = each(x, [&](double e) { return std::exp(step(e - largest)); });
    return each(weights, [total = sum(weights)](double weight) { return weight / total; });
  }

  [[nodiscard]] bool may_give(const Reals& y, const char* op, const Call& arguments) const {
    Relaxations declared = Relaxations().with(Relaxation::narrow_accumulate);
    if (narrow_steps) declared = declared.with(Relaxation::narrow_intermediates);
    return accepts(evaluate(*find_op(op), arguments, precision(dtype, declared)), {y});
  }
};

template <class Check>
void for_each_kernel_and_row(Check check) {
  for (const DType dtype : {DType::float16, DType::bfloat16}) {
    for (const int variant : {0, 1, 2, 3}) {
      const Narrow kernel{dtype, variant % 2 == 1, variant >= 2};
      for (const size_t length : {2, 40, 130, 384, 2500}) {
        for (const auto& [low, high] : {std::pair(-4.0F, 4.0F), {1.0F, 1.02F}, {0.0F, 0.1F}}) {
          const Floats draws = random_floats(length, low, high, length);
          Reals x(draws.begin(), draws.end());
          for (double& element : x) element = kernel.stored(element);
          SCOPED_TRACE(testing::Message() << name_of(dtype) << ", variant " << variant << ", "
                                          << length << " values from " << low);
          check(kernel, x, tensor(x, {-1}, dtype));
        }
      }
    }
  }
}

TEST(NarrowKernels, MayStallOrOvershootInASum) {
  for_each_kernel_and_row([](const Narrow& kernel, const Reals& x, const Tensor& input) {
    EXPECT_TRUE(kernel.may_give({kernel.sum(x)}, "sum",
                                call({input}, {{"axes", Null{}}, {"keepdims", false}})));
  });
}

TEST(NarrowKernels, MayComputeASoftmax) {
  for_each_kernel_and_row([](const Narrow& kernel, const Reals& x, const Tensor& input) {
    EXPECT_TRUE(
        kernel.may_give(kernel.softmax(x), "softmax", call({input}, {{"axis", int64_t{0}}})));
  });
}

TEST(NarrowKernels, MayNormaliseInTwoPassesOrByWelfordsUpdates) {
  static constexpr double kEpsilon = 1e-5;
  for_each_kernel_and_row([](const Narrow& kernel, const Reals& x, const Tensor& input) {
    const auto count = static_cast<double>(x.size());
    const auto is_right = [&](double mean, double squares) {
      const double root =
          kernel.step(std::sqrt(kernel.step(kernel.step(squares / count) + kEpsilon)));
      return kernel.may_give(kernel.each(x, [&](double e) { return kernel.step(e - mean) / root; }),
                             "layer_norm",
                             call({input}, {{"axis", int64_t{0}}, {"epsilon", kEpsilon}}));
    };
    double mean = kernel.step(kernel.sum(x) / count);
    const auto square = [&](double e) { return std::pow(kernel.step(e - mean), 2); };
    EXPECT_TRUE(is_right(mean, kernel.sum(kernel.each(x, square))));

    mean = 0;
    double squares = 0;
    for (double seen = 0; const double element : x) {
      const double change = kernel.step(element - mean);
      mean = kernel.stored(mean + kernel.step(change / ++seen));
      squares = kernel.stored(squares + kernel.step(change * kernel.step(element - mean)));
    }
    EXPECT_TRUE(is_right(mean, squares));
  });
}

// With a stalled total the weights add up to more than 1, and the result leaves the hull of v.
TEST(NarrowKernels, MayAttendWithWeightsThatDoNotAddUpToOne) {
  for_each_kernel_and_row([](const Narrow& kernel, const Reals& x, const Tensor&) {
    const Tensor column = tensor(x, {1, 1, std::ssize(x), 1}, kernel.dtype);
    const Call arguments = call({tensor({1}, {1, 1, 1, 1}, kernel.dtype), column, column},
                                {{"causal", false}, {"scale", 1.0}});
    Reals terms = kernel.softmax(x);
    double wide_total = 0;
    for (size_t i = 0; i < x.size(); ++i) wide_total += terms[i] = kernel.step(terms[i] * x[i]);
    EXPECT_TRUE(kernel.may_give({kernel.sum(terms)}, "attention", arguments));
    EXPECT_TRUE(kernel.may_give({wide_total}, "attention", arguments));
  });
}

}  // namespace
}  // namespace opconform::test
