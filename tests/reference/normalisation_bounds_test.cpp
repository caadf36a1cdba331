// Softmax, the norms and the losses: the ways in which libraries compute them pass, and near
// misses do not.

#include <gtest/gtest.h>

#include "support/float_kernels.hpp"

namespace opconform::test {
namespace {

constexpr uint32_t kSeeds = 50;

/// The maximum and the sum of exponentials in one pass, which rescales as the maximum rises.
struct OnlineSoftmax {
  float largest = -std::numeric_limits<float>::infinity();
  float total = 0;

  explicit OnlineSoftmax(const Floats& x) {
    for (const float value : x) {
      const float next = std::max(largest, value);
      total = total * std::exp(largest - next) + std::exp(value - next);
      largest = next;
    }
  }
};

Call along_last_axis(const Floats& x) { return call({floats(x)}, {{"axis", int64_t{-1}}}); }

TEST(SoftmaxBounds, HoldAnOnlineSumThatRescalesAtEveryElement) {
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    Floats x = random_floats(2 + seed * seed / 8, -4, 4, seed);
    std::ranges::sort(x);
    const OnlineSoftmax row(x);
    const auto softmax = [&](size_t i) { return std::exp(x[i] - row.largest) * (1 / row.total); };
    const auto log_softmax = [&](size_t i) { return x[i] - row.largest - std::log(row.total); };
    EXPECT_TRUE(is_output(tabulate(x.size(), softmax), "softmax", along_last_axis(x)));
    EXPECT_TRUE(is_output(tabulate(x.size(), log_softmax), "log_softmax", along_last_axis(x)));
  }
}

TEST(SoftmaxBounds, RefuseALogSoftmaxThatAddsTheMaximumBack) {
  const Floats x = random_floats(8, 9999, 10001, 0);
  const OnlineSoftmax row(x);
  const auto rounded_away = [&](size_t i) { return x[i] - (row.largest + std::log(row.total)); };
  EXPECT_FALSE(is_output(tabulate(x.size(), rounded_away), "log_softmax", along_last_axis(x)));
}

constexpr float kEpsilon = 0.25F;

struct Moments {
  float mean = 0;
  float variance = 0;

  [[nodiscard]] float scale() const { return 1 / std::sqrt(variance + kEpsilon); }
};

Moments welford(const Floats& x) {
  Moments moments;
  float count = 0;
  for (const float value : x) {
    const float delta = value - moments.mean;
    moments.mean += delta / ++count;
    moments.variance += delta * (value - moments.mean);
  }
  moments.variance /= count;
  return moments;
}

/// x * scale + shift, with the weight and the bias folded into both.
Floats folded(const Floats& x, Moments moments, float weight, float bias) {
  const float scale = moments.scale() * weight;
  const float shift = bias - moments.mean * scale;
  return tabulate(x.size(), [&](size_t i) { return x[i] * scale + shift; });
}

Call one_group(const Floats& x, float weight, float bias) {
  return call({floats(x, {1, 1, std::ssize(x)}), floats({weight}), floats({bias})},
              {{"groups", int64_t{1}}, {"epsilon", double{kEpsilon}}});
}

TEST(NormBounds, HoldWelfordsVarianceFoldedIntoAScaleAndAShift) {
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    const float mean = seed % 2 == 0 ? 0 : 1000;
    const Floats x = random_floats(2 + seed, mean - 1, mean + 1, seed);
    EXPECT_TRUE(
        is_output(folded(x, welford(x), 0.01F, 3.3F), "group_norm", one_group(x, 0.01F, 3.3F)));
  }
}

TEST(NormBounds, HoldABiasThatIsRoundedIntoTheShift) {
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    const Floats x = random_floats(64, -1, 1, seed);
    const Floats given = random_floats(3, 0.5F, 1.1F, seed);
    const Moments moments{given[0], given[1]};
    const Call inference = call({floats(x, {64, 1}), floats({given[0]}), floats({given[1]}),
                                 floats({1e-3F}), floats({given[2]})},
                                {{"epsilon", double{kEpsilon}}, {"training", false}});
    EXPECT_TRUE(is_output(folded(x, moments, 1e-3F, given[2]), "batch_norm", inference));
  }
}

TEST(NormBounds, RefuseOtherVariances) {
  const Floats x = random_floats(32, 999, 1001, 0);
  const Moments right = welford(x);
  const float mean_square = add_up(x.size(), [&](size_t i) { return x[i] * x[i]; }) / 32;
  const Moments one_pass{right.mean, mean_square - right.mean * right.mean};
  EXPECT_FALSE(is_output(folded(x, one_pass, 1, 0), "group_norm", one_group(x, 1, 0)));

  const Floats wide = random_floats(1000, -4, 4, 0);
  const Moments unbiased{welford(wide).mean, welford(wide).variance * 1000 / 999};
  EXPECT_FALSE(is_output(folded(wide, unbiased, 1, 0), "group_norm", one_group(wide, 1, 0)));
}

TEST(NormBounds, HoldAGradientFromSumsOverTheUncentredInput) {
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    const float mean = seed % 2 == 0 ? 0 : 100;
    const Floats x = random_floats(2 + seed, mean - 1, mean + 1, seed);
    const Floats g = random_floats(x.size(), -2, 2, seed + kSeeds);
    const Moments moments = welford(x);
    const float scale = moments.scale();
    const auto count = static_cast<float>(x.size());
    const float along_x = add_up(x.size(), [&](size_t i) { return g[i] * x[i]; });
    const float total = add_up(x.size(), [&](size_t i) { return g[i]; });
    const float slope = (total * moments.mean - along_x) * scale * scale * scale / count;
    const float shift = -slope * moments.mean - total * scale / count;
    const auto right = [&](size_t i) { return scale * g[i] + slope * x[i] + shift; };
    const auto without_variance = [&](size_t i) { return scale * (g[i] - total / count); };
    const Call norm = one_group(x, 1, 0);
    EXPECT_TRUE(is_gradient(tabulate(x.size(), right), "group_norm", norm, g));
    EXPECT_FALSE(is_gradient(tabulate(x.size(), without_variance), "group_norm", norm, g));
  }
}

TEST(LossBounds, HoldAFusedCrossEntropyAndRefuseAMeanOverIgnoredTargets) {
  constexpr float kSmoothing = 0.1F;
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    const Floats x = random_floats(2 + seed, 96, 104, seed);
    const auto classes = static_cast<float>(x.size());
    Floats twice = x;
    twice.insert(twice.end(), x.begin(), x.end());
    const Call second_ignored =
        call({floats(twice, {2, std::ssize(x)}), tensor({1, -100}, {2}, DType::int64)},
             {{"reduction", std::string("mean")},
              {"ignore_index", int64_t{-100}},
              {"label_smoothing", 0.1}});

    const OnlineSoftmax row(x);
    const float logsumexp = row.largest + std::log(row.total);
    const float mean = add_up(x.size(), [&](size_t i) { return x[i]; }) / classes;
    const float loss = (1 - kSmoothing) * (logsumexp - x[1]) + kSmoothing * (logsumexp - mean);
    EXPECT_TRUE(is_output({loss}, "cross_entropy", second_ignored));
    EXPECT_FALSE(is_output({loss / 2}, "cross_entropy", second_ignored));

    Floats gradient = tabulate(
        x.size(), [&](size_t i) { return std::exp(x[i] - logsumexp) - kSmoothing / classes; });
    gradient[1] -= 1 - kSmoothing;
    gradient.resize(twice.size());
    EXPECT_TRUE(is_gradient(gradient, "cross_entropy", second_ignored, {1}));
  }
}

TEST(LossBounds, RefuseTheLogarithmOfASigmoid) {
  const Floats x = random_floats(200, -15, 15, 0);
  const Floats target = random_floats(x.size(), 0, 1, 1);
  const Call each = call({floats(x), floats(target)}, {{"reduction", std::string("none")}});
  const auto stable = [&](size_t i) {
    return std::max(x[i], 0.0F) - x[i] * target[i] + std::log1p(std::exp(-std::abs(x[i])));
  };
  const auto naive = [&](size_t i) {
    const float p = 1 / (1 + std::exp(-x[i]));
    return -target[i] * std::log(p) - (1 - target[i]) * std::log(1 - p);
  };
  EXPECT_TRUE(is_output(tabulate(x.size(), stable), "binary_cross_entropy_with_logits", each));
  EXPECT_FALSE(is_output(tabulate(x.size(), naive), "binary_cross_entropy_with_logits", each));
}

TEST(LossBounds, HoldAGradientFromBothSigmoids) {
  const Floats x = random_floats(50'000, -4, 4, 0);
  const Floats target = random_floats(x.size(), 0, 1, 1);
  const Call total = call({floats(x), floats(target)}, {{"reduction", std::string("sum")}});
  const auto sigmoid = [](float z) { return 1 / (1 + std::exp(-z)); };
  const auto slope = [&](size_t i) {
    return ((1 - target[i]) * sigmoid(x[i]) - target[i] * sigmoid(-x[i])) * -0.53F;
  };
  EXPECT_TRUE(
      is_gradient(tabulate(x.size(), slope), "binary_cross_entropy_with_logits", total, {-0.53F}));
}

TEST(LossBounds, ShowOneDroppedTermInALongSumOfWholeErrors) {
  const Call total = call({floats(Floats(100'000, 3)), floats(Floats(100'000, 2))},
                          {{"reduction", std::string("sum")}});
  EXPECT_TRUE(is_output({100'000}, "mse_loss", total));
  EXPECT_FALSE(is_output({99'999}, "mse_loss", total));
}

}  // namespace
}  // namespace opconform::test
