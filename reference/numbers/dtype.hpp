#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace opconform {

enum class DType : uint8_t {
  boolean,
  int8,
  uint8,
  int16,
  int32,
  int64,
  float8_e4m3fn,
  float8_e5m2,
  float16,
  bfloat16,
  float32,
  float64
};

inline constexpr std::array kAllDTypes{DType::boolean,       DType::int8,        DType::uint8,
                                       DType::int16,         DType::int32,       DType::int64,
                                       DType::float8_e4m3fn, DType::float8_e5m2, DType::float16,
                                       DType::bfloat16,      DType::float32,     DType::float64};

std::string_view name_of(DType dtype);
std::optional<DType> dtype_named(std::string_view name);
int bytes_of(DType dtype);

constexpr bool is_float(DType dtype) { return dtype >= DType::float8_e4m3fn; }
constexpr bool has_gradient(DType dtype) { return dtype >= DType::float16; }

/// The type in which a device is expected to do the arithmetic of `storage`.
constexpr DType compute_type(DType storage) {
  return storage == DType::float64 ? DType::float64 : DType::float32;
}

int64_t lowest_integer(DType dtype);
int64_t highest_integer(DType dtype);

/// `value` modulo the width of an integer dtype. For bool, the low byte.
int64_t wrap(int64_t value, DType dtype);

}  // namespace opconform
