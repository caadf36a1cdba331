#include "reference/families/scalar.hpp"

#include <fmt/format.h>

namespace opconform {
namespace {

bool is_castable(double value, DType dtype) {
  if (dtype == DType::boolean) return true;
  if (!is_float(dtype)) {
    return value >= static_cast<double>(lowest_integer(dtype)) &&
           value < static_cast<double>(highest_integer(dtype)) + 1;
  }
  const FloatFormat& format = format_of(dtype);
  return std::isinf(value) ? format.has_infinity : !(std::abs(value) > format.largest);
}

}  // namespace

void require_castable(double value, DType dtype) {
  if (!is_castable(value, dtype))
    throw InvalidCall(fmt::format("{} cannot hold {}", name_of(dtype), value));
}

void fill_with(double value, Tensor& tensor) {
  if (is_float(tensor.dtype)) {
    // Devices take attributes in their compute type, and so may round twice.
    const double taken = format_of(compute_type(tensor.dtype)).round(value);
    const double once = as_stored(value, tensor.dtype);
    std::ranges::fill(tensor.reals, hull(once, as_stored(taken, tensor.dtype)));
  } else {
    const bool is_flag = tensor.dtype == DType::boolean;
    std::ranges::fill(tensor.integers, Integer(is_flag ? value != 0 : static_cast<int64_t>(value)));
  }
}

}  // namespace opconform
