#pragma once

#include <array>
#include <optional>
#include <string>

#include "reference/shape.hpp"

namespace opconform {

/// How a tensor lies in memory.
struct Layout {
  enum Kind {
    dense,
    offset,    ///< Dense, `number` elements into its buffer.
    permuted,  ///< Column-major.
    stepped,   ///< Every other element, and a gap after each row.
    reversed,
    channels_last,
    expanded,  ///< Stride 0 along axis `number`.
    in_place,  ///< A result that is input `number`.
    padded,    ///< Dense rows, with a gap of `number` elements after each.
    swapped    ///< A dense tensor whose axes `number` and `number` + 1 were exchanged.
  };
  Kind kind = dense;
  int64_t number = 0;

  bool operator==(const Layout&) const = default;
};

/// In the order of Layout::Kind.
inline const std::array<std::string, 10> kLayoutNames{
    "dense",         "offset",   "permuted", "stepped", "reversed",
    "channels_last", "expanded", "in_place", "padded",  "swapped"};

/// As in "stepped" or "offset3".
std::string layout_text(const Layout& layout);
std::optional<Layout> parse_layout(const std::string& text);

/// The strides and offset that a layout gives a tensor of some shape.
struct Placement {
  Shape strides;
  /// In elements, from the start of the buffer to index zero.
  int64_t offset = 0;

  bool operator==(const Placement&) const = default;
};

Placement place(const Layout& layout, const Shape& shape);

}  // namespace opconform
