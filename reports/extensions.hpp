#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace opconform {

/// An extension has the name of the op that it extends, a dot, and a name of its own.
inline bool names_extension(std::string_view op) { return op.find('.') != std::string_view::npos; }

/// The op of the cells that run graphs of several ops.
inline constexpr std::string_view kGraphOp = "graph";

/// Like an extension, any other dtype is required only by those who name it.
inline bool names_common_dtype(std::string_view dtype) {
  constexpr std::array<std::string_view, 12> kCommon{
      "bool",          "int8",        "uint8",   "int16",    "int32",   "int64",
      "float8_e4m3fn", "float8_e5m2", "float16", "bfloat16", "float32", "float64"};
  return std::ranges::count(kCommon, dtype) != 0;
}

}  // namespace opconform
