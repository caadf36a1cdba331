// Ops that continue a tensor past its ends, or blank a part of it.

#include "reference/families/movement.hpp"
#include "reference/families/scalar.hpp"

namespace opconform::borders_ops {
namespace {

enum class Border { constant, reflect, edge, wrap };

/// The coordinate inside an axis that one at any distance from it copies.
int64_t inside(int64_t coordinate, int64_t extent, Border border) {
  if (coordinate >= 0 && coordinate < extent) return coordinate;
  if (border == Border::constant) return kNowhere;
  if (border == Border::edge || extent == 1) return coordinate < 0 ? 0 : extent - 1;
  const int64_t period = border == Border::wrap ? extent : 2 * (extent - 1);
  const int64_t phase = (coordinate % period + period) % period;
  return phase < extent ? phase : period - phase;
}

/// The output shows the input from coordinate -shift on, along each axis.
IndexMap continued(const Shape& input, const Shape& output, const Shape& shifts, Border border) {
  if (element_count(output) == 0) return {};
  IndexMap positions{0};
  for (size_t axis = 0; axis < output.size(); ++axis) {
    IndexMap finer;
    finer.reserve(positions.size() * output[axis]);
    for (const int64_t outer : positions) {
      for (int64_t i = 0; i < output[axis]; ++i) {
        const int64_t inner = inside(i - shifts[axis], input[axis], border);
        finer.push_back(outer == kNowhere || inner == kNowhere ? kNowhere
                                                               : outer * input[axis] + inner);
      }
    }
    positions = std::move(finer);
  }
  return positions;
}

Border border_of(const Call& call) {
  constexpr std::array<std::string_view, 4> kNames{"constant", "reflect", "edge", "wrap"};
  const auto* found = std::ranges::find(kNames, call.attributes.text("mode"));
  require(found != kNames.end(), "mode must be constant, reflect, edge or wrap");
  return static_cast<Border>(found - kNames.begin());
}

Shape padded_shape(const Call& call) {
  const Shape& before = call.attributes.integers("before");
  const Shape& after = call.attributes.integers("after");
  const bool is_constant = border_of(call) == Border::constant;
  if (is_constant) require_castable(call.attributes.real("value"), call.input(0).dtype);
  Shape shape = call.input(0).shape;
  require(before.size() == shape.size() && after.size() == shape.size(),
          "before and after need one entry per axis");
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    for (const int64_t width : {before[axis], after[axis]}) {
      require(is_constant || shape[axis] > 0 || width == 0, "an extent of 0 has nothing to copy");
      require(width >= 0 && !__builtin_add_overflow(shape[axis], width, &shape[axis]),
              "a padding is negative or too large");
    }
  }
  return checked_shape(shape);
}

Op pad() {
  Op op = rearrangement("pad", padded_shape, [](const Call& call, const Shape& output) {
    return continued(call.input(0).shape, output, call.attributes.integers("before"),
                     border_of(call));
  });
  op.forward = [copy = op.forward](const Call& call, Answer& answer) {
    if (border_of(call) == Border::constant)
      fill_with(call.attributes.real("value"), answer.results[0]);
    copy(call, answer);
  };
  return op;
}

Shape with_leading_ones(Shape shape, size_t rank) {
  shape.insert(shape.begin(), std::max(rank, shape.size()) - shape.size(), 1);
  return shape;
}

Shape tiled_shape(const Call& call) {
  const Shape repeats =
      with_leading_ones(checked_shape(call.attributes.integers("repeats")), call.input(0).rank());
  Shape shape = with_leading_ones(call.input(0).shape, repeats.size());
  for (size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = element_count(Shape{shape[axis], repeats[axis]});
  return checked_shape(shape);
}

IndexMap tiled_positions(const Call& call, const Shape& output) {
  return continued(with_leading_ones(call.input(0).shape, output.size()), output,
                   Shape(output.size()), Border::wrap);
}

/// The total shift along each axis. The shifts of one that is listed twice add up.
Shape total_shifts(const Call& call) {
  const Shape shape = with_leading_ones(call.input(0).shape, 1);
  const Shape& shifts = call.attributes.integers("shifts");
  const Shape& axes = call.attributes.integers("axes");
  require(shifts.size() == axes.size(), "shifts and axes differ in length");
  Shape totals(shape.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    const size_t axis = resolve_axis(axes[i], shape.size());
    if (shape[axis] > 0) totals[axis] += shifts[i] % shape[axis];
  }
  return totals;
}

Op roll() {
  return rearrangement(
      "roll",
      [](const Call& call) {
        total_shifts(call);
        return call.input(0).shape;
      },
      [](const Call& call, const Shape& shape) {
        return continued(shape, shape, total_shifts(call), Border::wrap);
      });
}

Shape matrices_shape(const Call& call) {
  require(call.input(0).rank() >= 2, "the input needs at least two axes");
  return call.input(0).shape;
}

/// Keeps the elements for which `keeps(column - row, k)`.
template <class Keeps>
Op triangle(std::string name, Keeps keeps) {
  return rearrangement(std::move(name), matrices_shape, [keeps](const Call& call, const Shape& x) {
    const int64_t k = call.attributes.integer("k");
    IndexMap positions(element_count(x));
    for (int64_t i = 0; i < std::ssize(positions); ++i)
      positions[i] = keeps(i % x.back() - i / x.back() % x[x.size() - 2], k) ? i : kNowhere;
    return positions;
  });
}

const Definitions definitions{
    pad(),
    rearrangement("tile", tiled_shape, tiled_positions),
    roll(),
    triangle("tril", std::less_equal()),
    triangle("triu", std::greater_equal()),
};

}  // namespace
}  // namespace opconform::borders_ops
