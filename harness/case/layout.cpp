#include "harness/case/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "text/strings.hpp"

namespace opconform {
namespace {

/// With this, no position in a tensor of the largest size can overflow.
constexpr int64_t kLargestStride = 1 << 26;
constexpr std::string_view kStridesPrefix = "strides=";

bool has_number(Layout::Kind kind) { return kind == Layout::offset || kind >= Layout::expanded; }

std::optional<Layout> parse_strides(const std::string& text) {
  const auto [strides, offset] = split_once(text, '+');
  Layout layout{Layout::strides, parse_number<uint16_t>(offset).value_or(0)};
  for (const std::string& stride : split(strides, ','))
    layout.given_strides.push_back(
        std::clamp<int64_t>(parse_number<int64_t>(stride).value_or(0), 0, kLargestStride));
  return layout_text(layout) == fmt::format("{}{}", kStridesPrefix, text) ? std::optional(layout)
                                                                          : std::nullopt;
}

Placement place_by_strides(const Layout& layout, const Shape& shape) {
  const Shape& given = layout.given_strides;
  Shape strides(shape.size(), INT64_MAX);
  std::copy_n(given.rbegin(), std::min(given.size(), shape.size()), strides.rbegin());
  std::vector<size_t> axes(shape.size());
  std::iota(axes.rbegin(), axes.rend(), 0);
  std::ranges::stable_sort(axes, {}, [&](size_t axis) { return strides[axis]; });
  int64_t span = 1;
  for (const size_t axis : axes) {
    int64_t& stride = strides[axis];
    if (stride == INT64_MAX || (stride != 0 && stride < span && shape[axis] > 1)) stride = span;
    span += stride * (shape[axis] - 1);
  }
  return {strides, layout.number};
}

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

bool Layout::repeats() const {
  return kind == expanded || std::ranges::count(given_strides, 0) != 0;
}

std::string layout_text(const Layout& layout) {
  if (layout.kind == Layout::strides)
    return fmt::format("{}{}{}", kStridesPrefix, fmt::join(layout.given_strides, ","),
                       layout.number == 0 ? "" : fmt::format("+{}", layout.number));
  return kLayoutNames[layout.kind] + (has_number(layout.kind) ? std::to_string(layout.number) : "");
}

std::optional<Layout> parse_layout(const std::string& text) {
  if (text.starts_with(kStridesPrefix)) return parse_strides(text.substr(kStridesPrefix.size()));
  for (size_t i = 0; i < Layout::strides; ++i) {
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
  if (layout.kind == Layout::strides) return place_by_strides(layout, shape);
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

int64_t span_of(const Layout& layout, const Shape& shape) {
  if (layout.kind == Layout::dense || element_count(shape) == 0) return element_count(shape);
  const Placement placement = place(layout, shape);
  int64_t span = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    span += std::abs(placement.strides[axis]) * (shape[axis] - 1);
  return span;
}

Layout layout_of(const Placement& placement, const Shape& shape) {
  if (element_count(shape) == 0) return {};
  Shape strides =
      placement.strides.size() == shape.size() ? placement.strides : dense_strides(shape);
  std::vector<Layout> named{
      {}, {Layout::offset, placement.offset}, {Layout::permuted}, {Layout::channels_last}};
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis)
    named.insert(named.end(), {{Layout::swapped, axis}, {Layout::expanded, axis}});
  if (const int64_t gap = shape.size() > 1 ? strides[shape.size() - 2] - shape.back() : 0;
      gap > 0 && gap <= UINT16_MAX)
    named.push_back({Layout::padded, gap});
  // The stride of an extent of 1 leads nowhere.
  for (const Layout& layout : named) {
    const Placement own = place(layout, shape);
    bool fits = own.offset == placement.offset;
    for (size_t axis = 0; axis < shape.size(); ++axis)
      fits &= shape[axis] == 1 || own.strides[axis] == strides[axis];
    if (fits) return layout;
  }
  for (size_t axis = 0; axis < shape.size(); ++axis)
    strides[axis] = std::clamp<int64_t>(strides[axis], shape[axis] == 1 ? 1 : 0, kLargestStride);
  return {Layout::strides, placement.offset, std::move(strides)};
}

}  // namespace opconform
