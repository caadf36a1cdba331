// addmm and attention: the ways in which libraries compute them pass, and near misses do not.

#include <gtest/gtest.h>

#include <bit>
#include <numbers>

#include "support/float_kernels.hpp"

namespace opconform::test {
namespace {

constexpr uint32_t kProductSeeds = 50;

float unchanged(float x) { return x; }
float as_tf32(float x) { return std::bit_cast<float>(std::bit_cast<uint32_t>(x) & 0xffffe000); }

TEST(AddmmBounds, HoldScalingBeforeOrAfterTheSum) {
  for (uint32_t seed = 0; seed < kProductSeeds; ++seed) {
    const size_t depth = 1 + seed;
    // Whole numbers, whose plain sum would be exact.
    const auto whole = [&](uint32_t stream) {
      const Floats values = random_floats(depth, -4, 4, 2 * seed + stream);
      return tabulate(depth, [&](size_t k) { return std::round(values[k]); });
    };
    const Floats x = whole(0);
    const Floats y = whole(1);
    const Call addmm =
        call({floats({1000}), floats(x, {1, std::ssize(x)}), floats(y, {std::ssize(y), 1})},
             {{"alpha", 0.3}, {"beta", 0.7}});
    const float product = add_up(depth, [&](size_t k) { return x[k] * y[k]; });
    float in_place = 0.7F * 1000;
    for (size_t k = 0; k < depth; ++k) in_place += 0.3F * y[k] * x[k];
    EXPECT_TRUE(is_output({in_place}, "addmm", addmm));
    EXPECT_TRUE(is_output({0.3F * product + 0.7F * 1000}, "addmm", addmm));
    EXPECT_FALSE(is_output({0.3F * (product + 1) + 0.7F * 1000}, "addmm", addmm));
  }
}

/// One query against some keys, as flash attention does it: q is scaled first, the softmax is
/// online and in base 2, and backward starts from the output and the logsumexp.
class FlashAttention {
 public:
  static constexpr size_t kWidth = 5;

  /// `read` is what the matrix unit does to a factor.
  FlashAttention(uint32_t seed, size_t keys, float (*read)(float))
      : keys_(keys),
        read_(read),
        q_(random_floats(kWidth, -2, 2, 3 * seed)),
        k_(random_floats(keys * kWidth, -2, 2, 3 * seed + 1)),
        v_(random_floats(keys * kWidth, -4, 4, 3 * seed + 2)) {
    float largest = -std::numeric_limits<float>::infinity();
    float total = 0;
    for (size_t key = 0; key < keys; ++key) {
      const float next = std::max(largest, score(key));
      const float decay = std::exp2(largest - next);
      const float weight = std::exp2(score(key) - next);
      total = total * decay + weight;
      for (size_t i = 0; i < kWidth; ++i)
        output_[i] = output_[i] * decay + read(weight) * read(v_[key * kWidth + i]);
      largest = next;
    }
    for (float& element : output_) element *= 1 / total;
    logsumexp_ = largest + std::log2(total);
  }

  [[nodiscard]] const Floats& output() const { return output_; }

  /// Of q. A kernel that forgets the softmax's normalisation has `centres` false.
  [[nodiscard]] Floats gradient(const Floats& g, bool centres) const {
    const float mean = centres ? add_up(kWidth, [&](size_t i) { return g[i] * output_[i]; }) : 0;
    const Floats of_scores = tabulate(keys_, [&](size_t key) {
      const float dot = add_up(kWidth, [&](size_t i) { return g[i] * v_[key * kWidth + i]; });
      return std::exp2(score(key) - logsumexp_) * (dot - mean) * scale();
    });
    return tabulate(kWidth, [&](size_t i) {
      return add_up(keys_, [&](size_t key) { return of_scores[key] * k_[key * kWidth + i]; });
    });
  }

  [[nodiscard]] Call as_call(bool causal = false) const {
    const Shape keys{1, 1, static_cast<int64_t>(keys_), kWidth};
    return call({floats(q_, {1, 1, 1, kWidth}), floats(k_, keys), floats(v_, keys)},
                {{"causal", causal}, {"scale", Null{}}});
  }

 private:
  static float scale() { return 1 / std::sqrt(static_cast<float>(kWidth)); }

  [[nodiscard]] float score(size_t key) const {
    return add_up(kWidth, [&](size_t i) {
      return read_(q_[i] * (scale() * std::numbers::log2e_v<float>)) * read_(k_[key * kWidth + i]);
    });
  }

  size_t keys_;
  float (*read_)(float);
  Floats q_;
  Floats k_;
  Floats v_;
  Floats output_ = Floats(kWidth);
  float logsumexp_ = 0;
};

TEST(AttentionBounds, HoldFlashAttentionInBothDirections) {
  for (uint32_t seed = 0; seed < kProductSeeds; ++seed) {
    const FlashAttention flash(seed, 1 + seed, unchanged);
    const Floats g = random_floats(FlashAttention::kWidth, -2, 2, seed + 1000);
    EXPECT_TRUE(is_output(flash.output(), "attention", flash.as_call()));
    EXPECT_TRUE(is_gradient(flash.gradient(g, true), "attention", flash.as_call(), g));
    EXPECT_FALSE(is_gradient(flash.gradient(g, false), "attention", flash.as_call(), g));
  }
}

TEST(AttentionBounds, HoldTf32InBothProductsOnlyIfItIsDeclared) {
  for (uint32_t seed = 0; seed < kProductSeeds; ++seed) {
    const FlashAttention flash(seed, 1 + seed % 8, as_tf32);
    EXPECT_FALSE(is_output(flash.output(), "attention", flash.as_call()));
    EXPECT_TRUE(is_output(flash.output(), "attention", flash.as_call(),
                          Relaxations().with(Relaxation::matmul_tf32)));
  }
}

// Aligned at the bottom right, a single query would see every key.
TEST(AttentionBounds, RefuseACausalMaskFromTheBottomRight) {
  const FlashAttention flash(0, 4, unchanged);
  EXPECT_FALSE(is_output(flash.output(), "attention", flash.as_call(true)));
}

TEST(AttentionBounds, FixAWhollyMaskedRowButNotANanBehindAMask) {
  const auto masked = [](float second_value, const std::vector<double>& keeps) {
    return call({floats({1}, {1, 1, 1, 1}), floats({1, 1}, {1, 1, 2, 1}),
                 floats({5, second_value}, {1, 1, 2, 1}), tensor(keeps, {2}, DType::boolean)},
                {{"causal", false}, {"scale", Null{}}});
  };
  EXPECT_TRUE(is_output({0}, "attention", masked(7, {0, 0})));
  EXPECT_FALSE(is_output({NAN}, "attention", masked(7, {0, 0})));
  EXPECT_FALSE(is_output({6}, "attention", masked(7, {0, 0})));
  EXPECT_TRUE(is_output({5}, "attention", masked(NAN, {1, 0})));
  EXPECT_TRUE(is_output({NAN}, "attention", masked(NAN, {1, 0})));
  EXPECT_FALSE(is_output({5}, "attention", masked(NAN, {1, 1})));
}

}  // namespace
}  // namespace opconform::test
