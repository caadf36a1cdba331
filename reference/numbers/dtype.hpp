#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "reference/numbers/float_format.hpp"

namespace opconform {

/// Each has a row in kDTypeTable, in this order.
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

enum class NumberKind : uint8_t { boolean, signed_integer, unsigned_integer, floating };

/// All that the reference and the harness know about one dtype.
struct DTypeRow {
  DType dtype;
  std::string_view name;
  NumberKind kind;
  /// The size of one element in memory.
  int bits;
  /// The type code by which DLPack, and so the plugin ABI, knows it.
  uint8_t dlpack_code;
  /// NumPy's letter for it. Where NumPy lacks the dtype, 'V' for raw bytes.
  char numpy_kind;
  /// Other names for it, separated by spaces.
  std::string_view spellings;
  /// Set only for a float.
  FloatFormat format{};
  bool has_gradient = false;

  // These three are for the kinds other than floats.
  [[nodiscard]] constexpr int64_t highest() const {
    if (kind == NumberKind::boolean) return 1;
    return INT64_MAX >> (kind == NumberKind::signed_integer ? 64 - bits : 63 - bits);
  }
  [[nodiscard]] constexpr int64_t lowest() const {
    return kind == NumberKind::signed_integer ? -highest() - 1 : 0;
  }
  /// `value` modulo 2^bits.
  [[nodiscard]] constexpr int64_t wrap(int64_t value) const {
    const int unused = 64 - bits;
    const uint64_t shifted = static_cast<uint64_t>(value) << unused;
    return kind == NumberKind::signed_integer ? static_cast<int64_t>(shifted) >> unused
                                              : static_cast<int64_t>(shifted >> unused);
  }
};

inline constexpr auto kDTypeTable = [] {
  using enum NumberKind;
  // clang-format off
  return std::to_array<DTypeRow>({
      {DType::boolean, "bool",  boolean,          8,  6, 'b', "boolean bool_"},
      {DType::int8,    "int8",  signed_integer,   8,  0, 'i', "i8 s8 int8_t"},
      {DType::uint8,   "uint8", unsigned_integer, 8,  1, 'u', "u8 uint8_t"},
      {DType::int16,   "int16", signed_integer,   16, 0, 'i', "i16 s16 int16_t short"},
      {DType::int32,   "int32", signed_integer,   32, 0, 'i', "i32 s32 int32_t int"},
      {DType::int64,   "int64", signed_integer,   64, 0, 'i', "i64 s64 int64_t long np.int numpy.int"},
      {DType::float8_e4m3fn, "float8_e4m3fn", floating, 8, 10, 'V',
       "e4m3 e4m3fn fp8_e4m3 fp8_e4m3fn fp8e4m3 f8e4m3fn f8_e4m3",
       {8, 4, 0x1p-3, 0x1p-6, 448, false}},
      {DType::float8_e5m2, "float8_e5m2", floating, 8, 12, 'V',
       "e5m2 fp8_e5m2 fp8e5m2 f8e5m2 f8_e5m2",
       {8, 3, 0x1p-2, 0x1p-14, 57344}},
      {DType::float16, "float16", floating, 16, 2, 'f', "fp16 f16 half",
       {16, 11, 0x1p-10, 0x1p-14, 65504}, true},
      {DType::bfloat16, "bfloat16", floating, 16, 4, 'V', "bf16 bfloat",
       {16, 8, 0x1p-7, 0x1p-126, 0x1.fep127}, true},
      {DType::float32, "float32", floating, 32, 2, 'f', "fp32 f32 float single",
       {32, 24, 0x1p-23, 0x1p-126, std::numeric_limits<float>::max()}, true},
      {DType::float64, "float64", floating, 64, 2, 'f', "fp64 f64 double np.float numpy.float",
       {64, 53, 0x1p-52, 0x1p-1022, std::numeric_limits<double>::max()}, true},
  });
  // clang-format on
}();

inline constexpr auto kAllDTypes = [] {
  std::array<DType, kDTypeTable.size()> all{};
  for (size_t i = 0; i < all.size(); ++i) all[i] = kDTypeTable[i].dtype;
  return all;
}();

constexpr const DTypeRow& row_of(DType dtype) { return kDTypeTable[static_cast<size_t>(dtype)]; }

constexpr std::string_view name_of(DType dtype) { return row_of(dtype).name; }
std::optional<DType> dtype_named(std::string_view name);

constexpr int bits_of(DType dtype) { return row_of(dtype).bits; }
constexpr int bytes_of(DType dtype) { return bits_of(dtype) / 8; }
constexpr bool is_float(DType dtype) { return row_of(dtype).kind == NumberKind::floating; }
constexpr bool has_gradient(DType dtype) { return row_of(dtype).has_gradient; }
/// True of bool too.
constexpr bool is_unsigned(DType dtype) {
  return !is_float(dtype) && row_of(dtype).kind != NumberKind::signed_integer;
}

/// The type in which a device is expected to do the arithmetic of `storage`.
constexpr DType compute_type(DType storage) {
  return storage == DType::float64 ? DType::float64 : DType::float32;
}

constexpr int64_t highest_integer(DType dtype) { return row_of(dtype).highest(); }
constexpr int64_t lowest_integer(DType dtype) { return row_of(dtype).lowest(); }
/// `value` modulo the width of an integer dtype. For bool, the low byte.
constexpr int64_t wrap(int64_t value, DType dtype) { return row_of(dtype).wrap(value); }

[[noreturn]] void throw_not_a_float(DType dtype);

inline const FloatFormat& format_of(DType dtype) {
  if (!is_float(dtype)) throw_not_a_float(dtype);
  return row_of(dtype).format;
}

/// The value that a tensor of this float dtype holds after storing `x`.
inline double as_stored(double x, DType dtype) { return format_of(dtype).stored(x); }

/// A double that rounds to the float dtype as `integer` itself would, with no double rounding.
double to_real(int64_t integer, DType dtype);

}  // namespace opconform
