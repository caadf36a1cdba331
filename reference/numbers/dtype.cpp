#include "reference/numbers/dtype.hpp"

#include <limits>

namespace opconform {
namespace {

constexpr std::array<std::string_view, kAllDTypes.size()> kNames{
    "bool",          "int8",        "uint8",   "int16",    "int32",   "int64",
    "float8_e4m3fn", "float8_e5m2", "float16", "bfloat16", "float32", "float64"};

}  // namespace

std::string_view name_of(DType dtype) { return kNames[static_cast<size_t>(dtype)]; }

std::optional<DType> dtype_named(std::string_view name) {
  for (const DType dtype : kAllDTypes) {
    if (name_of(dtype) == name) return dtype;
  }
  return std::nullopt;
}

}  // namespace opconform
