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
  float64,
  uint16,
  uint32,
  uint64,
  int4,
  uint4,
  float4_e2m1fn,
  float6_e2m3fn,
  float6_e3m2fn,
  float8_e4m3fnuz,
  float8_e5m2fnuz,
  float8_e8m0fnu,
  complex64,
  complex128
};

enum class NumberKind : uint8_t { boolean, signed_integer, unsigned_integer, floating };

/// All that the reference and the harness know about one dtype.
struct DTypeRow {
  DType dtype;
  std::string_view name;
  NumberKind kind;
  /// The size of one element in a device's memory.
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

  // These three are for the kinds other than floats. The upper half of uint64 is held as negative
  // numbers, and lies beyond highest().
  [[nodiscard]] constexpr int64_t highest() const {
    if (kind == NumberKind::boolean) return 1;
    return INT64_MAX >> (kind == NumberKind::signed_integer ? 64 - bits : std::max(63 - bits, 0));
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
      {DType::uint16,  "uint16", unsigned_integer, 16, 1, 'u', "u16 uint16_t"},
      {DType::uint32,  "uint32", unsigned_integer, 32, 1, 'u', "u32 uint32_t"},
      {DType::uint64,  "uint64", unsigned_integer, 64, 1, 'u', "u64 uint64_t"},
      {DType::int4,    "int4",   signed_integer,   4,  0, 'V', "i4 s4"},
      {DType::uint4,   "uint4",  unsigned_integer, 4,  1, 'V', "u4"},
      {DType::float4_e2m1fn, "float4_e2m1fn", floating, 4, 17, 'V',
       "e2m1 e2m1fn fp4 f4 fp4_e2m1 f4e2m1fn",
       {4, 2, 0x1p-1, 1, 6, false, NanCode::none}},
      {DType::float6_e2m3fn, "float6_e2m3fn", floating, 6, 15, 'V',
       "e2m3 e2m3fn fp6_e2m3 f6e2m3fn f6_e2m3",
       {6, 4, 0x1p-3, 1, 7.5, false, NanCode::none}},
      {DType::float6_e3m2fn, "float6_e3m2fn", floating, 6, 16, 'V',
       "e3m2 e3m2fn fp6_e3m2 f6e3m2fn f6_e3m2",
       {6, 3, 0x1p-2, 0x1p-2, 28, false, NanCode::none}},
      {DType::float8_e4m3fnuz, "float8_e4m3fnuz", floating, 8, 11, 'V',
       "e4m3fnuz fp8_e4m3fnuz f8e4m3fnuz f8_e4m3fnuz",
       {8, 4, 0x1p-3, 0x1p-7, 240, false, NanCode::negative_zero}},
      {DType::float8_e5m2fnuz, "float8_e5m2fnuz", floating, 8, 13, 'V',
       "e5m2fnuz fp8_e5m2fnuz f8e5m2fnuz f8_e5m2fnuz",
       {8, 3, 0x1p-2, 0x1p-15, 57344, false, NanCode::negative_zero}},
      {DType::float8_e8m0fnu, "float8_e8m0fnu", floating, 8, 14, 'V',
       "e8m0 e8m0fnu ue8m0 fp8_e8m0 f8e8m0fnu f8_e8m0",
       {8, 1, 1, 0x1p-127, 0x1p127, false, NanCode::highest_exponent}},
      {DType::complex64, "complex64", floating, 64, 5, 'c', "c64 cfloat",
       {32, 24, 0x1p-23, 0x1p-126, std::numeric_limits<float>::max()}, true},
      {DType::complex128, "complex128", floating, 128, 5, 'c', "c128 cdouble np.cfloat numpy.cfloat",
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
/// In the harness and in `.npy` files, an element of under 8 bits has the low bits of a byte.
constexpr int bytes_of(DType dtype) { return (bits_of(dtype) + 7) / 8; }
/// In a device's memory, such elements lie end to end.
constexpr bool is_packed(DType dtype) { return bits_of(dtype) < 8; }
/// The groups of dtypes in specs have only these. Any other must be named.
constexpr bool is_common(DType dtype) { return dtype <= DType::float64; }
constexpr bool is_float(DType dtype) { return row_of(dtype).kind == NumberKind::floating; }
constexpr bool has_gradient(DType dtype) { return row_of(dtype).has_gradient; }
/// True of bool too.
constexpr bool is_unsigned(DType dtype) {
  return !is_float(dtype) && row_of(dtype).kind != NumberKind::signed_integer;
}

// A complex dtype counts as a float, and has the format of its two components.
constexpr bool is_complex(DType dtype) { return row_of(dtype).numpy_kind == 'c'; }
constexpr int components_of(DType dtype) { return is_complex(dtype) ? 2 : 1; }
/// The dtype itself, unless it is complex.
constexpr DType component_type(DType dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == DType::complex128 ? DType::float64 : DType::float32;
}
/// The complex dtype that has this one's precision, or else more.
constexpr DType complex_type(DType dtype) {
  return component_type(dtype) == DType::float64 ? DType::complex128 : DType::complex64;
}

/// The type in which a device is expected to do the arithmetic of `storage`.
constexpr DType compute_type(DType storage) {
  return component_type(storage) == DType::float64 ? DType::float64 : DType::float32;
}

constexpr int64_t highest_integer(DType dtype) { return row_of(dtype).highest(); }
constexpr int64_t lowest_integer(DType dtype) { return row_of(dtype).lowest(); }
/// `value` modulo the width of an integer dtype. For bool, the low byte.
constexpr int64_t wrap(int64_t value, DType dtype) { return row_of(dtype).wrap(value); }

/// What the bits of an Integer stand for. A long double holds every int64 and uint64.
constexpr long double integer_value(int64_t bits, DType dtype) {
  return dtype == DType::uint64 ? static_cast<long double>(static_cast<uint64_t>(bits))
                                : static_cast<long double>(bits);
}
/// The reverse, for a number in the range of some integer dtype. It is rounded towards zero.
constexpr int64_t integer_bits(long double value) {
  return value < 0 ? static_cast<int64_t>(value)
                   : static_cast<int64_t>(static_cast<uint64_t>(value));
}
constexpr long double highest_value(DType dtype) {
  return integer_value(dtype == DType::uint64 ? -1 : highest_integer(dtype), dtype);
}

[[noreturn]] void throw_not_a_float(DType dtype);

inline const FloatFormat& format_of(DType dtype) {
  if (!is_float(dtype)) throw_not_a_float(dtype);
  return row_of(dtype).format;
}

/// The value that a tensor of this float dtype holds after storing `x`.
inline double as_stored(double x, DType dtype) { return format_of(dtype).stored(x); }

/// A double that rounds to the float dtype as `integer` itself would, with no double rounding.
double to_real(long double integer, DType dtype);

}  // namespace opconform
