#include "reference/numbers/dtype.hpp"

#include <limits>

namespace opconform {
namespace {

struct Traits {
  std::string_view name;
  int bytes;
};

constexpr std::array<Traits, kAllDTypes.size()> kTraits{{{"bool", 1},
                                                         {"int8", 1},
                                                         {"uint8", 1},
                                                         {"int16", 2},
                                                         {"int32", 4},
                                                         {"int64", 8},
                                                         {"float8_e4m3fn", 1},
                                                         {"float8_e5m2", 1},
                                                         {"float16", 2},
                                                         {"bfloat16", 2},
                                                         {"float32", 4},
                                                         {"float64", 8}}};

bool is_unsigned(DType dtype) { return dtype == DType::boolean || dtype == DType::uint8; }

}  // namespace

std::string_view name_of(DType dtype) { return kTraits[static_cast<size_t>(dtype)].name; }

int bytes_of(DType dtype) { return kTraits[static_cast<size_t>(dtype)].bytes; }

std::optional<DType> dtype_named(std::string_view name) {
  for (const DType dtype : kAllDTypes) {
    if (name_of(dtype) == name) return dtype;
  }
  return std::nullopt;
}

int64_t highest_integer(DType dtype) {
  if (is_unsigned(dtype)) return dtype == DType::boolean ? 1 : 255;
  return std::numeric_limits<int64_t>::max() >> (64 - 8 * bytes_of(dtype));
}

int64_t lowest_integer(DType dtype) { return is_unsigned(dtype) ? 0 : -highest_integer(dtype) - 1; }

int64_t wrap(int64_t value, DType dtype) {
  if (is_unsigned(dtype)) return value & 0xff;
  const int unused = 64 - 8 * bytes_of(dtype);
  return static_cast<int64_t>(static_cast<uint64_t>(value) << unused) >> unused;
}

}  // namespace opconform
