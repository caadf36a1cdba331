#include "harness/data/special_values.hpp"

#include "reference/numbers/dtype.hpp"

namespace opconform {
namespace {

constexpr double kSmallestModerate = 0x1p-30;
constexpr double kLargestModerate = 0x1p30;

std::vector<Literal> special_integers(DType dtype) {
  const Literal lowest = lowest_integer(dtype);
  const Literal highest = highest_value(dtype);
  std::vector<Literal> values{0, 1, -1, 2, -2, 3, -7, lowest, lowest + 1, highest, highest - 1};
  for (const Literal edge : {0x1p8L, 0x1p24L, 0x1p31L, 0x1p32L, 0x1p53L})
    values.insert(values.end(), {edge + 1, -edge});
  if (dtype == DType::uint64) values.insert(values.end(), {0x1p63L - 1, 0x1p63L});
  std::erase_if(values, [&](Literal value) { return value < lowest || value > highest; });
  return values;
}

}  // namespace

std::pair<double, double> magnitude_range(DType dtype, bool whole_range) {
  const FloatFormat& format = format_of(dtype);
  if (whole_range) return {format.smallest(), format.largest};
  return {std::max(format.smallest(), kSmallestModerate),
          std::min(format.largest, kLargestModerate)};
}

double nearest_moderate(double x) {
  if (x == 0 || !std::isfinite(x)) return x;
  return std::copysign(std::clamp(std::abs(x), kSmallestModerate, kLargestModerate), x);
}

bool are_moderate(const std::vector<Literal>& numbers) {
  return std::ranges::all_of(numbers, [](Literal number) {
    const auto x = static_cast<double>(number);
    return std::isnan(x) || nearest_moderate(x) == x;
  });
}

std::vector<Literal> special_values(DType dtype, bool whole_range) {
  if (!is_float(dtype)) return special_integers(dtype);
  const FloatFormat& format = format_of(dtype);
  const auto [smallest, largest] = magnitude_range(dtype, whole_range);
  std::vector<double> magnitudes{0, 1, kInfinity, 0.5, 3, smallest, largest, largest / 2};
  if (whole_range)
    magnitudes.insert(magnitudes.end(), {format.smallest_normal, format.smallest_normal - smallest,
                                         1 + format.epsilon});
  std::vector<Literal> values{kNaN};
  for (const double magnitude : magnitudes) values.insert(values.end(), {magnitude, -magnitude});
  return values;
}

}  // namespace opconform
