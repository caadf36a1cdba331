// Pools and interpolation: the ways in which libraries compute them pass, and near misses do not.

#include <gtest/gtest.h>

#include "support/float_kernels.hpp"

namespace opconform::test {
namespace {

Tensor image_row(const Floats& x) { return floats(x, {1, 1, 1, std::ssize(x)}); }

float pixel(const Floats& x, float index) {
  return x[std::clamp<int64_t>(static_cast<int64_t>(index), 0, std::ssize(x) - 1)];
}

TEST(PoolBounds, DivideAShortLastWindowByWhatItCovers) {
  const Call pool = call({image_row({1, 2, 3, 4, 5})}, {{"kernel", Shape{1, 3}},
                                                        {"stride", Shape{1, 3}},
                                                        {"padding", Shape{0, 0}},
                                                        {"ceil_mode", true},
                                                        {"count_include_pad", true}});
  const float third = 1 / 3.0F;
  EXPECT_TRUE(is_output({third + 2 * third + 3 * third, 4.5F}, "avg_pool2d", pool));
  EXPECT_FALSE(is_output({2, 3}, "avg_pool2d", pool));
  EXPECT_TRUE(is_gradient({third, third, third, 0.5F, 0.5F}, "avg_pool2d", pool, {1, 1}));
  EXPECT_FALSE(is_gradient(Floats(5, third), "avg_pool2d", pool, {1, 1}));
}

Call resize(const Floats& x, size_t size, const std::string& mode) {
  return call(
      {image_row(x)},
      {{"size", Shape{1, static_cast<int64_t>(size)}}, {"mode", mode}, {"align_corners", false}});
}

float ratio(size_t x, size_t y) { return static_cast<float>(x) / static_cast<float>(y); }

TEST(InterpolationBounds, LetARoundedScaleMissANearestPixel) {
  size_t misses = 0;
  for (size_t from = 1; from < 30; ++from) {
    const Floats x = random_floats(from, -4, 4, 0);
    for (size_t to = 1; to < 50; ++to) {
      const auto exact = [&](size_t i) { return x[i * from / to]; };
      const auto divided = [&](size_t i) { return pixel(x, ratio(i, 1) / ratio(to, from)); };
      misses += tabulate(to, divided) != tabulate(to, exact) ? 1 : 0;
      EXPECT_TRUE(is_output(tabulate(to, divided), "interpolate", resize(x, to, "nearest")));
    }
  }
  EXPECT_GT(misses, 0);
}

TEST(InterpolationBounds, FixTheNearestPixelAtAPowerOfTwo) {
  const Call halved = resize({1, 2, 3, 4}, 2, "nearest");
  EXPECT_TRUE(is_output({1, 3}, "interpolate", halved));
  EXPECT_FALSE(is_output({1, 2}, "interpolate", halved));
  EXPECT_FALSE(is_output({2, 4}, "interpolate", halved));
}

float cubic(const Floats& x, float at, float a) {
  const float below = std::floor(at);
  const float t = at - below;
  const auto inner = [=](float d) { return ((a + 2) * d - (a + 3)) * d * d + 1; };
  const auto outer = [=](float d) { return ((a * d - 5 * a) * d + 8 * a) * d - 4 * a; };
  return outer(t + 1) * pixel(x, below - 1) + inner(t) * pixel(x, below) +
         inner(1 - t) * pixel(x, below + 1) + outer(2 - t) * pixel(x, below + 2);
}

TEST(InterpolationBounds, HoldCoordinatesInFloatAndRefuseAnotherCubic) {
  for (const auto& [from, size] : {std::pair{3, 7}, {19, 11}, {1000, 1301}, {4097, 5}}) {
    const size_t to = size;
    const Floats x = random_floats(from, -4, 4, 0);
    const auto at = [&](size_t i) { return ratio(x.size(), to) * (ratio(i, 1) + 0.5F) - 0.5F; };
    const auto lerp = [&](size_t i) {
      const float below = std::floor(at(i));
      return pixel(x, below) + (at(i) - below) * (pixel(x, below + 1) - pixel(x, below));
    };
    const auto keys = [&](float a) {
      return tabulate(to, [&](size_t i) { return cubic(x, at(i), a); });
    };
    EXPECT_TRUE(is_output(tabulate(to, lerp), "interpolate", resize(x, to, "bilinear")));
    EXPECT_TRUE(is_output(keys(-0.75F), "interpolate", resize(x, to, "bicubic")));
    EXPECT_FALSE(is_output(keys(-0.5F), "interpolate", resize(x, to, "bicubic")));
  }
}

Call sample_row(const Floats& x, const Floats& positions, const std::string& mode) {
  const Floats grid =
      tabulate(2 * positions.size(), [&](size_t i) { return i % 2 == 0 ? positions[i / 2] : 0; });
  return call({image_row(x), floats(grid, {1, 1, std::ssize(positions), 2})},
              {{"mode", mode}, {"padding_mode", std::string("border")}, {"align_corners", false}});
}

TEST(GridSampleBounds, HoldACoordinateThatIsCountedFromTheCentre) {
  const Floats x = random_floats(999, -4, 4, 0);
  const Floats positions = random_floats(200, -0.998F, -0.99F, 1);
  const auto sampled = [&](float centre) {
    return tabulate(positions.size(), [&](size_t i) {
      const float at = positions[i] * 499.5F + centre;
      const float below = std::floor(at);
      return (below + 1 - at) * pixel(x, below) + (at - below) * pixel(x, below + 1);
    });
  };
  EXPECT_TRUE(is_output(sampled(499), "grid_sample", sample_row(x, positions, "bilinear")));
  EXPECT_FALSE(is_output(sampled(499.001F), "grid_sample", sample_row(x, positions, "bilinear")));
}

TEST(GridSampleBounds, RoundATieToEvenOnlyWhereItIsExact) {
  const Call of_four = sample_row({1, 2, 3, 4}, {-0.5F}, "nearest");
  EXPECT_TRUE(is_output({1}, "grid_sample", of_four));
  EXPECT_FALSE(is_output({2}, "grid_sample", of_four));

  const Call of_three = sample_row({1, 2, 3}, {1 / 3.0F}, "nearest");
  EXPECT_TRUE(is_output({2}, "grid_sample", of_three));
  EXPECT_TRUE(is_output({3}, "grid_sample", of_three));
  EXPECT_FALSE(is_output({2.5F}, "grid_sample", of_three));
}

}  // namespace
}  // namespace opconform::test
