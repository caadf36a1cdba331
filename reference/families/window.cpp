#include "reference/families/window.hpp"

#include <fmt/format.h>

#include "reference/families/rows.hpp"

namespace opconform {
namespace {

/// The coordinates that each place on one axis reads. Those outside the input are kPadding.
class AxisTable {
 public:
  AxisTable(size_t axis, int64_t extent, int64_t places, const AxisTaps& along)
      : starts_(places + 1) {
    for (int64_t place = 0; place < places; ++place) {
      along(axis, place, coordinates_);
      if (place == 0) coordinates_.reserve(places * coordinates_.size());
      starts_[place + 1] = std::ssize(coordinates_);
    }
    for (int64_t& at : coordinates_) at = at >= 0 && at < extent ? at : kPadding;
  }

  [[nodiscard]] std::span<const int64_t> at(int64_t place) const {
    return std::span(coordinates_).subspan(starts_[place], starts_[place + 1] - starts_[place]);
  }

 private:
  IndexMap coordinates_;
  IndexMap starts_;
};

void outer_product(const IndexMap& taps, std::span<const int64_t> coordinates, int64_t extent,
                   IndexMap& product) {
  product.resize(taps.size() * coordinates.size());
  auto next = product.begin();
  for (const int64_t before : taps) {
    for (const int64_t at : coordinates)
      *next++ = std::min(before, at) == kPadding ? kPadding : before * extent + at;
  }
}

}  // namespace

void for_each_place(const Shape& input, const Shape& output, const AxisTaps& along,
                    const PlaceVisitor& visit) {
  const size_t rank = input.size();
  std::vector<AxisTable> tables;
  tables.reserve(rank);
  for (size_t axis = 0; axis < rank; ++axis)
    tables.emplace_back(axis, input[axis], output[axis], along);
  // taps[axis] is the outer product over the axes before it. Those from `moved` on are stale.
  std::vector<IndexMap> taps(rank + 1);
  taps[0] = {0};
  Shape index(rank);
  size_t moved = 0;
  for (int64_t place = 0, count = element_count(output); place < count; ++place) {
    for (size_t axis = moved; axis < rank; ++axis)
      outer_product(taps[axis], tables[axis].at(index[axis]), input[axis], taps[axis + 1]);
    visit(place, taps[rank]);
    for (moved = rank - 1; ++index[moved] == output[moved] && moved > 0; --moved) index[moved] = 0;
  }
}

Window::Window(const Call& call, Shape kernel_extents, size_t spatial_rank, Kind kind)
    : kind(kind),
      input(spatial_extents(call, spatial_rank)),
      kernel(std::move(kernel_extents)),
      stride(call.attributes.integers("stride")),
      padding(call.attributes.integers("padding")),
      padding_end(call.attributes.find("padding_end") != nullptr
                      ? call.attributes.integers("padding_end")
                      : padding),
      dilation(call.attributes.find("dilation") != nullptr ? call.attributes.integers("dilation")
                                                           : Shape(spatial_rank, 1)) {
  const Shape output_padding =
      kind == Kind::transposed ? call.attributes.integers("output_padding") : Shape(spatial_rank);
  for (const Shape* list : std::array<const Shape*, 6>{&kernel, &stride, &padding, &padding_end,
                                                       &dilation, &output_padding}) {
    require(list->size() == spatial_rank,
            "kernel, stride, padding and dilation need one entry per spatial axis");
    require(std::ranges::max(*list) < (int64_t{1} << 31),
            "kernel, stride, padding and dilation must be below 2^31");
  }
  output.reserve(spatial_rank);
  for (size_t axis = 0; axis < spatial_rank; ++axis) {
    require(kernel[axis] > 0 && stride[axis] > 0 && dilation[axis] > 0,
            "kernel, stride and dilation must be positive");
    require(padding[axis] >= 0 && padding_end[axis] >= 0 && output_padding[axis] >= 0,
            "padding must not be negative");
    output.push_back(kind == Kind::transposed ? covered_along(axis, output_padding[axis])
                                              : places_along(axis));
  }
}

int64_t Window::places_along(size_t axis) const {
  const int64_t room = input[axis] + padding[axis] + padding_end[axis] - span(axis) +
                       (kind == Kind::ceil ? stride[axis] - 1 : 0);
  require(room >= 0, "the kernel is larger than the padded input");
  const int64_t last = room / stride[axis];
  // A window that hangs over may not start in the padding.
  return kind == Kind::ceil && last * stride[axis] >= input[axis] + padding[axis] ? last : last + 1;
}

int64_t Window::covered_along(size_t axis, int64_t output_padding) const {
  require(output_padding < std::max(stride[axis], dilation[axis]),
          "output_padding must be below the stride or the dilation");
  const int64_t extent = (input[axis] - 1) * stride[axis] + span(axis) + output_padding -
                         padding[axis] - padding_end[axis];
  require(extent > 0, "the padding leaves no output");
  return extent;
}

void Window::for_each_place(const PlaceVisitor& visit) const {
  const auto along = [&](size_t axis, int64_t place, IndexMap& coordinates) {
    for (int64_t offset = 0; offset < span(axis); offset += dilation[axis]) {
      if (kind == Kind::transposed) {
        const int64_t start = place + padding[axis] - offset;
        coordinates.push_back(start % stride[axis] == 0 ? start / stride[axis] : kPadding);
      } else if (const int64_t at = place * stride[axis] - padding[axis] + offset;
                 at < input[axis] + padding_end[axis]) {
        coordinates.push_back(at);
      }
    }
  };
  opconform::for_each_place(input, output, along, visit);
}

Shape spatial_extents(const Call& call, size_t spatial_rank) {
  const Shape& shape = call.input(0).shape;
  if (shape.size() != spatial_rank + 2) {
    throw InvalidCall(fmt::format("x has rank {}, not {}", shape.size(), spatial_rank + 2));
  }
  Shape extents(shape.begin() + 2, shape.end());
  require(std::ranges::min(extents) > 0, "spatial extents must be positive");
  return extents;
}

Shape resized_shape(const Call& call) {
  Shape shape = call.attributes.integers("size");
  require(!shape.empty() && std::ranges::min(shape) > 0, "size must be positive");
  spatial_extents(call, shape.size());
  shape.insert(shape.begin(), {call.input(0).shape[0], call.input(0).shape[1]});
  return shape;
}

IndependentParts plane_parts(const Call& call, const Shape& output) {
  return row_parts(Rows::from_axis(call.input(0).shape, 2), Rows::from_axis(output, 2));
}

}  // namespace opconform
