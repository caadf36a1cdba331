// Sampling images at the points of a grid.
#include <cmath>
#include <string_view>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/steps/scatter.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels::grid_sample_ops {
namespace {

// A point reads two rows and two columns. The nearest pixel is one corner with all the weight.
constexpr int kCorners = 4;

enum class Padding { kZeros, kBorder, kReflection };

// The two pixels around a coordinate. One that is outside has no weight, and any valid index.
template <class T>
struct Neighbours {
  int64_t index[2];
  T weight[2];
  T slope[2];  // The weight's derivative with respect to the grid's value.
};

struct Sampling {
  explicit Sampling(const Job& job) : align_corners(job.attribute("align_corners").flag()) {
    const Shape x = job.data_input(0).shape;
    const Shape grid = job.data_input(1).shape;
    require(x.size() == 4 && grid.size() == 4 && grid[0] == x[0] && grid[3] == 2 && x[2] * x[3] > 0,
            "cannot sample an input of shape ", x, " at a grid of shape ", grid);
    const std::string_view mode = job.attribute("mode").text();
    const std::string_view outside = job.attribute("padding_mode").text();
    require(mode == "bilinear" || mode == "nearest", "mode is \"", mode,
            "\", not bilinear or nearest");
    require(outside == "zeros" || outside == "border" || outside == "reflection",
            "padding_mode is \"", outside, "\", not zeros, border or reflection");
    nearest = mode == "nearest";
    padding = outside == "zeros" ? Padding::kZeros
                                 : (outside == "border" ? Padding::kBorder : Padding::kReflection);
    images = x[0];
    channels = Divisor(x[1]);
    height = x[2];
    width = x[3];
    points = Divisor(grid[1] * grid[2]);
  }

  template <class T>
  OC_HOST_DEVICE Neighbours<T> neighbours(T position, int64_t extent) const {
    const auto last = static_cast<T>(extent - 1);
    const T span = align_corners ? last : last + 1;
    const T start = align_corners ? 0 : T(-0.5);
    T slope = span / 2;
    T at = (position + 1) * slope;
    if (padding == Padding::kReflection && span > 0) {
      if (at < 0) slope = -slope;
      at = std::fmod(std::fabs(at), 2 * span);
      if (at > span) slope = -slope;
      if (at > span) at = 2 * span - at;
    }
    at += start;
    const T margin = padding == Padding::kZeros ? 2 : 0;
    if (!(at > -margin && at < last + margin)) {
      at = at > 0 ? last + margin : -margin;
      slope = 0;
    }
    if (nearest) slope = 0;
    const T below = nearest ? std::rint(at) : std::floor(at);
    const T fraction = nearest ? 0 : at - below;
    Neighbours<T> found{{}, {1 - fraction, fraction}, {-slope, slope}};
    for (int side = 0; side < 2; ++side) {
      found.index[side] = static_cast<int64_t>(below) + side;
      if (found.index[side] >= 0 && found.index[side] < extent) continue;
      found.index[side] = found.index[side] < 0 ? 0 : extent - 1;
      found.weight[side] = found.slope[side] = 0;
    }
    return found;
  }

  bool align_corners;
  bool nearest;
  Padding padding;
  int64_t images, height, width;
  Divisor channels, points;
};

// The four pixels around a point, which is numbered across all images.
template <class T>
struct Corners {
  OC_HOST_DEVICE Corners(const Sampling& sampling, const Elements<T>& grid, int64_t point)
      : columns(sampling.neighbours(grid[2 * point], sampling.width)),
        rows(sampling.neighbours(grid[2 * point + 1], sampling.height)),
        width(sampling.width),
        point(point) {}

  OC_HOST_DEVICE int64_t pixel(int corner) const {
    return rows.index[corner / 2] * width + columns.index[corner % 2];
  }
  OC_HOST_DEVICE T weight(int corner) const {
    return rows.weight[corner / 2] * columns.weight[corner % 2];
  }
  OC_HOST_DEVICE T slope(int corner, bool across) const {
    return across ? rows.weight[corner / 2] * columns.slope[corner % 2]
                  : rows.slope[corner / 2] * columns.weight[corner % 2];
  }

  Neighbours<T> columns, rows;
  int64_t width, point;
};

// The pixel and the weight of each corner of each point, found once for all channels.
struct CornerTables {
  Array pixels, weights;
};

template <class T>
CornerTables tabulate_corners(const Job& job, const Sampling& s) {
  const Shape shape{s.images, s.points * kCorners};
  // Backward sorts the pixels, so there they count as real scratch memory.
  CornerTables tables{job.call.is_backward() ? job.scratch<int64_t>(shape)
                                             : job.engine.uncounted_scratch(OC_INT64, shape),
                      job.engine.uncounted_scratch(dtype_of<T>(), shape)};
  auto* pixels = static_cast<int64_t*>(tables.pixels.data());
  auto* weights = static_cast<T*>(tables.weights.data());
  const Elements<T> grid(job.input(1));
  for_each_position(job, s.images * s.points, [=] OC_HOST_DEVICE(int64_t point) {
    const Corners<T> corners(s, grid, point);
    for (int corner = 0; corner < kCorners; ++corner) {
      pixels[point * kCorners + corner] = corners.pixel(corner);
      weights[point * kCorners + corner] = corners.weight(corner);
    }
  });
  return tables;
}

struct GridSample {
  template <class T>
  static void forward(const Job& job) {
    const Sampling s(job);
    const Array positions = job.input(1);
    const Elements<T> x(job.input(0));
    const CornerTables tables = tabulate_corners<T>(job, s);
    const Elements<int64_t> pixel(tables.pixels);
    const Elements<T> weight(tables.weights);
    map(job.engine, job.result({s.images, s.channels, positions.shape[1], positions.shape[2]}),
        [=] OC_HOST_DEVICE(int64_t i) {
          const int64_t plane = i / s.points;
          const int64_t point = plane / s.channels * s.points + i % s.points;
          T total = 0;
          for (int64_t corner = point * kCorners; corner < (point + 1) * kCorners; ++corner) {
            if (weight[corner] != 0)
              total += weight[corner] * x[plane * s.height * s.width + pixel[corner]];
          }
          return total;
        });
  }

  template <class T>
  static void backward(const Job& job) {
    const Sampling sampling(job);
    if (job.call.wanted(0)) image_gradient<T>(job, sampling);
    if (job.call.wanted(1)) grid_gradient<T>(job, sampling);
  }

  // With the channels outermost, one sorted list of corners per image serves them all.
  template <class T>
  static void image_gradient(const Job& job, const Sampling& s) {
    const CornerTables tables = tabulate_corners<T>(job, s);
    const Axes channels_first{1, 0, 2, 3};
    const Elements<T> g(widened(job.engine, job.cotangent().permuted(channels_first)));
    const Array shares = job.scratch<T>({s.channels, s.images, s.points * kCorners});
    const Elements<T> weight(tables.weights);
    const Divisor corners(tables.weights.size());
    map(job.engine, shares,
        [=] OC_HOST_DEVICE(int64_t i) { return weight[i % corners] * g[i / kCorners]; });
    scatter_sum(job, job.gradient(0).permuted(channels_first),
                Scatter(job, tables.pixels, s.points * kCorners, s.height * s.width), shares);
  }

  template <class T>
  static void grid_gradient(const Job& job, const Sampling& s) {
    const Elements<T> x(widened(job.engine, job.input(0)));
    const Elements<T> grid(job.input(1));
    const Elements<T> g(job.cotangent());
    const auto corners_of = [=] OC_HOST_DEVICE(int64_t point) {
      return Corners<T>(s, grid, point);
    };
    const auto value_at = [=] OC_HOST_DEVICE(const Corners<T>& corners, int64_t coordinate) {
      const int64_t point = corners.point;
      T total = 0;
      for (int64_t channel = 0; channel < s.channels; ++channel) {
        const int64_t plane = point / s.points * s.channels + channel;
        const T cotangent = g[plane * s.points + point % s.points];
        for (int corner = 0; corner < kCorners; ++corner) {
          total += cotangent * corners.slope(corner, coordinate == 0) *
                   x[plane * s.height * s.width + corners.pixel(corner)];
        }
      }
      return total;
    };
    map(job.engine, job.gradient(1), by_rows(Divisor(2), corners_of, value_at));
  }
};

const Definitions definitions{define<GridSample>("grid_sample")};

}  // namespace
}  // namespace opconform::kernels::grid_sample_ops
