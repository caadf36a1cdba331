#pragma once

#include <boost/container/static_vector.hpp>

#include "reference/families/ranged.hpp"

namespace opconform {

/// A position along an axis, in pixels, as a kernel that works it out in floats can find it.
Ball coordinate(double position);

/// Every formula scales by such a factor exactly, so a tie is a tie to every kernel.
inline bool is_power_of_two(double x) {
  int exponent = 0;
  return std::frexp(x, &exponent) == 0.5;
}

/// What a sample reads along one axis: pixels that it blends, or of which it chooses one.
class Stencil {
 public:
  struct Tap {
    int64_t index;  ///< Of the nearest pixel, if the tap is outside.
    Ball weight;
    Ball slope;  ///< Of a linear weight, with the coordinate.
  };

  static constexpr size_t kMostTaps = 7;

  /// What lies outside the axis.
  enum class Outside { edge, zero };

  /// Any whole number from `first` to `last`; `nominal` is the one that exact arithmetic gives.
  static Stencil choice(double nominal, double first, double last, int64_t extent, Outside outside);
  static Stencil linear(Ball at, int64_t extent, Outside outside);
  /// Keys' cubic convolution, with a = -0.75.
  static Stencil cubic(Ball at, int64_t extent);

  [[nodiscard]] bool chooses() const { return chooses_; }
  /// The coordinate is too uncertain to name its pixels, and there are no taps.
  [[nodiscard]] bool is_lost() const { return taps_.empty(); }
  [[nodiscard]] std::span<const Tap> taps() const { return {taps_.data(), taps_.size()}; }

 private:
  template <class Weigh>
  static Stencil blend(Ball at, double support, int64_t extent, Outside outside, Weigh weigh);
  void add(double index, int64_t extent, Outside outside, Ball weight, Ball slope = 0);

  boost::container::static_vector<Tap, kMostTaps> taps_;
  bool chooses_ = false;
};

/// One place of the output of an op that samples an [N, C, H, W] tensor, in a run of its planes.
struct Sample {
  int64_t place;  ///< Within an output plane.
  int64_t first_plane;
  int64_t end_plane;
  const Stencil& rows;
  const Stencil& columns;

  [[nodiscard]] bool is_lost() const { return rows.is_lost() || columns.is_lost(); }

  /// Calls visit(position within a plane of x, row's tap, column's tap).
  template <class Visit>
  void for_each_pixel(const Shape& x, Visit&& visit) const {
    for (const Stencil::Tap& row : rows.taps()) {
      for (const Stencil::Tap& column : columns.taps())
        visit(row.index * x[3] + column.index, row, column);
    }
  }
};

inline int64_t plane_size(const Shape& images) { return images[2] * images[3]; }

using SampleVisitor = std::function<void(const Sample&)>;

/// An op that samples its first input. Its `backward` and `parts` cover only that input.
Op sampling(std::string name, Shape (*shape)(const Call&),
            void (*samples)(const Call&, const SampleVisitor&));

/// However uncertain its place is, a sample is a blend of the pixels of its plane.
void sampled_ranges(const Call& call, Ranges& ranges);

}  // namespace opconform
