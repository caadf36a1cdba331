#include "devices/kernels/functions/bessel.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

namespace opconform::kernels {
namespace {

template <class T>
long double worst_relative_error(int order, T limit) {
  long double worst = 0;
  for (T x = 0.001F; x < limit; x *= 1.002F) {
    const long double exact = std::cyl_bessel_il(order, x);
    worst = std::fmax(worst, std::fabs(bessel_i(order, x) / exact - 1));
  }
  return worst / std::numeric_limits<T>::epsilon();
}

TEST(Bessel, IsAccurateUpToWhereItOverflows) {
  if (std::numeric_limits<long double>::digits <= 53) GTEST_SKIP() << "no wider type to judge by";
  for (const int order : {0, 1}) {
    EXPECT_LT(worst_relative_error(order, 91.8F), 6) << order;
    EXPECT_LT(worst_relative_error(order, 713.9), 6) << order;
  }
}

TEST(Bessel, HasItsLimitsAndSymmetries) {
  EXPECT_EQ(bessel_i(0, -HUGE_VAL), HUGE_VAL);
  EXPECT_EQ(bessel_i(1, -HUGE_VAL), -HUGE_VAL);
  EXPECT_EQ(bessel_i(0, 92.0F), INFINITY);
  EXPECT_TRUE(std::signbit(bessel_i(1, -0.0F)));
  EXPECT_TRUE(std::isnan(bessel_i(0, NAN)));
}

}  // namespace
}  // namespace opconform::kernels
