#include "reference/families/window.hpp"

#include <fmt/format.h>

namespace opconform {

Window::Window(const Call& call, Shape kernel_extents, size_t spatial_rank)
    : kernel(std::move(kernel_extents)),
      stride(call.attributes.integers("stride")),
      padding(call.attributes.integers("padding")),
      dilation(call.attributes.integers("dilation")) {
  const Shape& shape = call.input(0).shape;
  if (shape.size() != spatial_rank + 2) {
    throw InvalidCall(fmt::format("x has rank {}, not {}", shape.size(), spatial_rank + 2));
  }
  input.assign(shape.begin() + 2, shape.end());
  for (const Shape* list : {&kernel, &stride, &padding, &dilation}) {
    require(list->size() == spatial_rank,
            "kernel, stride, padding and dilation need one entry per spatial axis");
    require(std::ranges::max(*list) < (int64_t{1} << 31),
            "kernel, stride, padding and dilation must be below 2^31");
  }
  for (size_t axis = 0; axis < spatial_rank; ++axis) {
    require(input[axis] > 0, "spatial extents must be positive");
    require(kernel[axis] > 0 && stride[axis] > 0 && dilation[axis] > 0,
            "kernel, stride and dilation must be positive");
    require(padding[axis] >= 0, "padding must not be negative");
  }
}

Shape Window::output() const {
  Shape extents(input.size());
  for (size_t axis = 0; axis < input.size(); ++axis) {
    const int64_t span = dilation[axis] * (kernel[axis] - 1) + 1;
    const int64_t room =
        input[axis] + 2 * padding[axis] - span + (ceil_mode ? stride[axis] - 1 : 0);
    require(room >= 0, "the kernel is larger than the padded input");
    extents[axis] = room / stride[axis] + 1;
    // A window may not start in the padding at the end.
    if (ceil_mode && (extents[axis] - 1) * stride[axis] >= input[axis] + padding[axis])
      --extents[axis];
  }
  return extents;
}

std::vector<IndexMap> Window::taps() const {
  const Shape extents = output();
  std::vector<IndexMap> windows{{0}};
  for (size_t axis = 0; axis < input.size(); ++axis) {
    std::vector<IndexMap> wider;
    for (const IndexMap& outer : windows) {
      for (int64_t place = 0; place < extents[axis]; ++place) {
        IndexMap& taps = wider.emplace_back();
        for (const int64_t before : outer) {
          for (int64_t tap = 0; tap < kernel[axis]; ++tap) {
            const int64_t at = place * stride[axis] - padding[axis] + tap * dilation[axis];
            const bool inside = before != kPadding && at >= 0 && at < input[axis];
            taps.push_back(inside ? before * input[axis] + at : kPadding);
          }
        }
      }
    }
    windows = std::move(wider);
  }
  return windows;
}

}  // namespace opconform
