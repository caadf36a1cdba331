#include "reference/families/sampling.hpp"
#include "reference/families/window.hpp"

namespace opconform::interpolate_ops {
namespace {

using Outside = Stencil::Outside;

Shape interpolated_shape(const Call& call) {
  const std::string& mode = call.attributes.text("mode");
  require(mode == "nearest" || mode == "bilinear" || mode == "bicubic",
          R"(mode must be "nearest", "bilinear" or "bicubic")");
  require(mode != "nearest" || !call.attributes.flag("align_corners"),
          "align_corners has no meaning for the nearest pixel");
  return resized_shape(call);
}

/// One axis of an image that is resized.
struct Resizing {
  int64_t extent;
  double from;
  double to;
  std::string_view mode;
  bool align_corners;

  Resizing(const Call& call, size_t axis)
      : extent(call.input(0).shape[2 + axis]),
        from(static_cast<double>(extent)),
        to(static_cast<double>(call.attributes.integers("size")[axis])),
        mode(call.attributes.text("mode")),
        align_corners(call.attributes.flag("align_corners")) {}

  [[nodiscard]] Stencil stencil(int64_t output) const {
    const auto place = static_cast<double>(output);
    if (mode == "nearest") {
      Ball at = coordinate(place * from / to);
      if (is_power_of_two(from / to) && at.radius < 0.5) at.radius = 0;
      return Stencil::choice(std::floor(at.value), std::floor(at.low()), std::floor(at.high()),
                             extent, Outside::edge);
    }
    const Ball at = coordinate(align_corners ? place * (from - 1) / std::max(to - 1, 1.0)
                                             : (place + 0.5) * from / to - 0.5);
    if (mode == "bicubic") return Stencil::cubic(at, extent);
    return Stencil::linear({std::clamp(at.value, 0.0, from - 1), at.radius}, extent, Outside::edge);
  }
};

void interpolation_samples(const Call& call, const SampleVisitor& visit) {
  const Shape shape = resized_shape(call);
  const Resizing down(call, 0);
  const Resizing across(call, 1);
  std::vector<Stencil> columns(shape[3]);
  for (int64_t j = 0; j < shape[3]; ++j) columns[j] = across.stencil(j);
  for (int64_t i = 0; i < shape[2]; ++i) {
    const Stencil rows = down.stencil(i);
    for (int64_t j = 0; j < shape[3]; ++j)
      visit({i * shape[3] + j, 0, shape[0] * shape[1], rows, columns[j]});
  }
}

const Definitions definitions{
    ranged(sampling("interpolate", interpolated_shape, interpolation_samples), sampled_ranges)};

}  // namespace
}  // namespace opconform::interpolate_ops
