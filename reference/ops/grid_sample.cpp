#include "reference/families/sampling.hpp"
#include "reference/numbers/accumulators.hpp"

namespace opconform::grid_sample_ops {
namespace {

using Outside = Stencil::Outside;

constexpr size_t kGrid = 1;

Shape grid_sampled_shape(const Call& call) {
  const Shape& x = call.input(0).shape;
  const Shape& grid = call.input(kGrid).shape;
  require_same_dtype(call.input(0), call.input(kGrid));
  require(grid.size() == 4 && grid[0] == x[0] && grid[3] == 2, "grid must be [N, H, W, 2]");
  const std::string& mode = call.attributes.text("mode");
  const std::string& padding = call.attributes.text("padding_mode");
  require(mode == "bilinear" || mode == "nearest", R"(mode must be "bilinear" or "nearest")");
  require(padding == "zeros" || padding == "border" || padding == "reflection",
          R"(padding_mode must be "zeros", "border" or "reflection")");
  return {x[0], x[1], grid[1], grid[2]};
}

/// One axis of an image, which the grid's -1 and 1 span.
class GridAxis {
 public:
  /// A coordinate, and its slope with the grid's value.
  struct Location {
    Ball at;
    Ball slope;
  };

  GridAxis(const Call& call, size_t axis)
      : extent_(call.input(0).shape[axis]),
        last_(static_cast<double>(extent_ - 1)),
        span_(call.attributes.flag("align_corners") ? last_ : last_ + 1),
        nearest_(call.attributes.text("mode") == "nearest"),
        reflects_(call.attributes.text("padding_mode") == "reflection"),
        outside_(call.attributes.text("padding_mode") == "zeros" ? Outside::zero : Outside::edge) {}

  [[nodiscard]] Location locate(Ball grid) const {
    const double offset = grid.value * span_ / 2;
    Location location{coordinate(offset + last_ / 2), span_ / 2};
    Ball& at = location.at;
    if (!at.is_finite() || !grid.is_finite()) return {unconstrained(at.value), 0};
    // A kernel may count from the centre, and so round a larger number than the coordinate.
    at.radius += current_arithmetic.step.relative * span_ + grid.radius * span_ / 2;
    if (nearest_ && grid.is_exact() && is_power_of_two(span_) &&
        2 * offset == std::trunc(2 * offset) && at.radius < 0.5)
      at.radius = 0;

    if (reflects_) reflect(location);
    const double margin = outside_ == Outside::zero ? 2 : 0;
    const double clipped = std::clamp(at.value, -margin, last_ + margin);
    if (at.high() < -margin || at.low() > last_ + margin) return {clipped, 0};
    if (at.low() <= -margin || at.high() >= last_ + margin)
      location.slope = between(reflects_ ? -location.slope : 0, location.slope);
    at.value = clipped;
    return location;
  }

  [[nodiscard]] Stencil stencil(Ball grid) const {
    const Ball at = locate(grid).at;
    if (!at.is_finite()) return {};
    if (!nearest_) return Stencil::linear(at, extent_, outside_);
    return Stencil::choice(std::nearbyint(at.value), std::nearbyint(at.low()),
                           std::nearbyint(at.high()), extent_, outside_);
  }

  /// No tap of the stencil is padding with zeros.
  [[nodiscard]] bool reads_only_pixels(Ball grid) const {
    const Ball at = locate(grid).at;
    return outside_ == Outside::edge || (at.low() > 0 && at.high() < last_);
  }

 private:
  void reflect(Location& location) const {
    if (span_ == 0) return;
    if (2 * location.at.reach() > current_arithmetic.step.overflow_at)
      location.at.radius = kInfinity;
    const double start = (last_ - span_) / 2;
    const double folded = std::remainder(location.at.value - start, 2 * span_);
    location.at.value = start + std::abs(folded);
    if (folded < 0) location.slope = -location.slope;
  }

  int64_t extent_;
  double last_;
  double span_;
  bool nearest_;
  bool reflects_;
  Outside outside_;
};

/// Visits the samples in the order of the grid.
void grid_samples(const Call& call, const SampleVisitor& visit) {
  const Shape shape = grid_sampled_shape(call);
  const std::vector<Ball>& grid = call.input(kGrid).reals;
  const GridAxis down(call, 2);
  const GridAxis across(call, 3);
  const int64_t points = shape[2] * shape[3];
  for (int64_t point = 0; point < shape[0] * points; ++point) {
    const Stencil columns = across.stencil(grid[2 * point]);
    const Stencil rows = down.stencil(grid[2 * point + 1]);
    const int64_t first_plane = point / points * shape[1];
    visit({point % points, first_plane, first_plane + shape[1], rows, columns});
  }
}

/// For each output element, its point of the grid.
IndexMap points_of(const Shape& output) {
  return broadcast_positions({output[0], 1, output[2], output[3]}, output);
}

/// The derivative of a sample along one axis, summed over the planes.
class Derivative {
 public:
  void add(Ball factor, Ball pixel, double level) {
    of_pixels_.add_product(factor, pixel);
    of_differences_.add_product(factor, {pixel.value - level, pixel.radius});
    magnitude_ += factor.reach() * pixel.reach();
  }

  /// At a kink each tap's slope is uncertain. But the slopes along a row of pixels add up to zero,
  /// so what the pixels have in common adds only rounding errors.
  [[nodiscard]] Ball total(bool slopes_cancel) const {
    constexpr double kRoundingsOfTerm = 16;
    Ball total = of_pixels_.total();
    if (!slopes_cancel || !total.is_finite()) return total;
    const double roundings = kRoundingsOfTerm + 2 * static_cast<double>(of_pixels_.terms());
    const double rounding =
        std::max(current_arithmetic.step.relative, current_arithmetic.sum.relative);
    const Ball centred = of_differences_.total();
    total.radius = std::min(total.radius, centred.radius + std::abs(centred.value - total.value) +
                                              roundings * rounding * magnitude_);
    return total;
  }

 private:
  Sum<> of_pixels_;
  Sum<> of_differences_;
  double magnitude_ = 0;
};

void grid_gradient(const Call& call, const Tensor& cotangent, std::vector<Ball>& gradient) {
  const Tensor& x = call.input(0);
  const std::vector<Ball>& grid = call.input(kGrid).reals;
  const std::array axes{GridAxis(call, 3), GridAxis(call, 2)};
  size_t next = 0;
  grid_samples(call, [&](const Sample& sample) {
    std::array<Derivative, 2> along;
    for (int64_t plane = sample.first_plane; plane < sample.end_plane; ++plane) {
      for (Derivative& derivative : along) {
        if (sample.is_lost()) derivative.add(unconstrained(0), unconstrained(0), 0);
      }
      const Ball g = cotangent.reals[plane * plane_size(cotangent.shape) + sample.place];
      const Ball* image = &x.reals[plane * plane_size(x.shape)];
      std::optional<double> level;
      sample.for_each_pixel(x.shape, [&](int64_t position, const auto& row, const auto& column) {
        if (!level) level = image[position].value;
        along[0].add(g * row.weight * column.slope, image[position], *level);
        along[1].add(g * row.slope * column.weight, image[position], *level);
      });
    }
    for (size_t axis = 0; axis < 2; ++axis, ++next) {
      gradient[next] = along[axis].total(axes[axis].reads_only_pixels(grid[next])) *
                       axes[axis].locate(grid[next]).slope;
    }
  });
}

Op grid_sample() {
  Op op = sampling("grid_sample", grid_sampled_shape, grid_samples);
  op.backward = [of_x = op.backward](const Call& call, const Upstream& upstream, Answer& answer) {
    of_x(call, upstream, answer);
    grid_gradient(call, upstream.cotangents[0], answer.results[kGrid].reals);
  };
  op.parts = [of_x = op.parts](const Call& call, size_t input) {
    if (input != kGrid) return of_x(call, input);
    const Shape& grid = call.input(kGrid).shape;
    const Shape points{grid[0], grid[1], grid[2], 1};
    return IndependentParts{element_count(points), broadcast_positions(points, grid),
                            points_of(grid_sampled_shape(call))};
  };
  return op;
}

const Definitions definitions{ranged(grid_sample(), sampled_ranges)};

}  // namespace
}  // namespace opconform::grid_sample_ops
