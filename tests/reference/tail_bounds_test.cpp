#include "reference/random/tail_bounds.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace opconform::test {
namespace {

/// The exact chance of all the counts that the bound refuses.
double chance_of_a_refusal(int64_t trials, double chance, double slack) {
  double total = 0;
  for (int64_t count = 0; count <= trials; ++count) {
    if (draws::is_plausible_count(count, trials, chance - slack, chance + slack)) continue;
    const auto n = static_cast<double>(trials);
    const auto k = static_cast<double>(count);
    total += std::exp(std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1) +
                      k * std::log(chance) + (n - k) * std::log1p(-chance));
  }
  return total;
}

TEST(TailBounds, RefuseCountsNoMoreOftenThanStatedAndNotFarLessOften) {
  for (const int64_t trials : {100, 1000, 30'000}) {
    for (const double chance : {1e-4, 0.01, 0.3, 0.5, 0.999}) {
      const double refused = chance_of_a_refusal(trials, chance, 0);
      EXPECT_LE(refused, 2 * std::exp(-draws::kSurprise)) << trials << " " << chance;
      EXPECT_GE(refused, std::exp(-draws::kSurprise - 12)) << trials << " " << chance;
      EXPECT_LE(chance_of_a_refusal(trials, chance, 0.01), refused);
    }
  }
}

TEST(TailBounds, RefuseWhatCannotHappen) {
  EXPECT_FALSE(draws::is_plausible_count(1, 1000, 0, 0));
  EXPECT_FALSE(draws::is_plausible_count(999, 1000, 1, 1));
  EXPECT_TRUE(draws::is_plausible_count(0, 1000, -0.1, 0));
  EXPECT_TRUE(draws::is_plausible_count(1000, 1000, 1, 1.1));
}

// The cumulant function of a uniform variable about its mean is log(sinh(t/2) / (t/2)).
TEST(TailBounds, OfAUniformMeanAreNoTighterThanChernoffs) {
  for (const int64_t count : {40, 1000, 1'000'000}) {
    const double reach = draws::reach_of_uniform_mean(count);
    const double t = 12 * reach;
    const double surprise = t * reach - std::log(std::sinh(t / 2) / (t / 2));
    EXPECT_GE(static_cast<double>(count) * surprise, draws::kSurprise * (1 - 1e-9));
  }
}

}  // namespace
}  // namespace opconform::test
