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
    swapped,   ///< A dense tensor whose axes `number` and `number` + 1 were exchanged.
    strides    ///< `given_strides`, `number` elements into its buffer.
  };
  Kind kind = dense;
  int64_t number = 0;
  /// For the last axes. One that would make elements overlap is widened until it does not.
  Shape given_strides;

  bool operator==(const Layout&) const = default;

  /// Whether it has a stride of 0.
  [[nodiscard]] bool repeats() const;
};

/// In the order of Layout::Kind.
inline const std::array<std::string, 11> kLayoutNames{
    "dense",    "offset",   "permuted", "stepped", "reversed", "channels_last",
    "expanded", "in_place", "padded",   "swapped", "strides"};

/// As in "stepped", "offset3" or "strides=64,1+8".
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

/// How many elements a buffer needs to hold the tensor.
int64_t span_of(const Layout& layout, const Shape& shape);

/// The simplest layout that places a tensor so. Without strides, the tensor is dense.
Layout layout_of(const Placement& placement, const Shape& shape);

}  // namespace opconform
