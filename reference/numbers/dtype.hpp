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
inline constexpr std::array<uint8_t, kAllDTypes.size()> kDTypeBytes{1, 1, 1, 2, 4, 8,
                                                                    1, 1, 2, 2, 4, 8};
constexpr int bytes_of(DType dtype) { return kDTypeBytes[static_cast<size_t>(dtype)]; }

constexpr bool is_float(DType dtype) { return dtype >= DType::float8_e4m3fn; }
constexpr bool has_gradient(DType dtype) { return dtype >= DType::float16; }

/// The type in which a device is expected to do the arithmetic of `storage`.
constexpr DType compute_type(DType storage) {
  return storage == DType::float64 ? DType::float64 : DType::float32;
}

constexpr bool is_unsigned(DType dtype) { return dtype == DType::boolean || dtype == DType::uint8; }

constexpr int64_t highest_integer(DType dtype) {
  if (is_unsigned(dtype)) return dtype == DType::boolean ? 1 : 255;
  return INT64_MAX >> (64 - 8 * bytes_of(dtype));
}

constexpr int64_t lowest_integer(DType dtype) {
  return is_unsigned(dtype) ? 0 : -highest_integer(dtype) - 1;
}

/// `value` modulo the width of an integer dtype. For bool, the low byte.
constexpr int64_t wrap(int64_t value, DType dtype) {
  if (is_unsigned(dtype)) return value & 0xff;
  const int unused = 64 - 8 * bytes_of(dtype);
  return static_cast<int64_t>(static_cast<uint64_t>(value) << unused) >> unused;
}

}  // namespace opconform
