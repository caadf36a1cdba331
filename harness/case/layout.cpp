#include "harness/case/layout.hpp"

#include <array>
#include <utility>

#include "text/strings.hpp"

namespace opconform {
namespace {

bool has_number(Layout::Kind kind) { return kind == Layout::offset || kind >= Layout::expanded; }

/// The axis with the `place`-th smallest stride, counting from 0.
size_t axis_by_stride(const Layout& layout, size_t rank, size_t place) {
  const Layout::Kind kind = layout.kind;
  if (const auto first = static_cast<size_t>(layout.number);
      kind == Layout::swapped && first + 1 < rank) {
    const size_t axis = rank - 1 - place;
    return axis == first ? first + 1 : axis == first + 1 ? first : axis;
  }
  if (kind == Layout::permuted) return place;
  if (kind != Layout::channels_last || rank <= 2 || place == rank - 1) return rank - 1 - place;
  return place == 0 ? 1 : rank - place;
}

}  // namespace

std::string layout_text(const Layout& layout) {
  return kLayoutNames[layout.kind] + (has_number(layout.kind) ? std::to_string(layout.number) : "");
}

std::optional<Layout> parse_layout(const std::string& text) {
  for (size_t i = 0; i < kLayoutNames.size(); ++i) {
    const auto kind = static_cast<Layout::Kind>(i);
    if (!has_number(kind) && text == kLayoutNames[i]) return Layout{kind};
    if (!has_number(kind) || !text.starts_with(kLayoutNames[i])) continue;
    if (const auto number = parse_number<uint16_t>(text.substr(kLayoutNames[i].size())))
      return Layout{kind, *number};
  }
  return std::nullopt;
}

Placement place(const Layout& layout, const Shape& shape) {
  if (element_count(shape) == 0) return {dense_strides(shape)};
  Placement placement{Shape(shape.size()), layout.kind == Layout::offset ? layout.number : 0};
  const int64_t gap = layout.kind == Layout::stepped ? 1 : 0;
  int64_t stride = 1 + gap;
  for (size_t i = 0; i < shape.size(); ++i) {
    const size_t axis = axis_by_stride(layout, shape.size(), i);
    if (layout.kind == Layout::expanded && std::cmp_equal(axis, layout.number)) continue;
    placement.strides[axis] = layout.kind == Layout::reversed ? -stride : stride;
    if (layout.kind == Layout::reversed) placement.offset += stride * (shape[axis] - 1);
    stride = stride * shape[axis] + (layout.kind == Layout::padded && i == 0 ? layout.number : gap);
  }
  return placement;
}

}  // namespace opconform
