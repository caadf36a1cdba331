#include "reference/shape.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace opconform {
namespace {

/// Fills `copies` blocks with the first, each `stride` further on than the last.
void repeat_block(int64_t* positions, int64_t block, int64_t copies, int64_t stride) {
  // Doubling keeps the inner loop long, however short the block.
  for (int64_t done = 1; done < copies; done *= 2) {
    int64_t* next = positions + done * block;
    for (int64_t i = 0, count = std::min(done, copies - done) * block; i < count; ++i)
      next[i] = positions[i] + done * stride;
  }
}

}  // namespace

std::string describe(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

int64_t element_count(std::span<const int64_t> shape) {
  int64_t count = 1;
  for (const int64_t extent : shape) {
    if (__builtin_mul_overflow(count, extent, &count)) {
      throw InvalidCall("a tensor has more than 2^63 elements");
    }
  }
  return count;
}

int64_t saturating_product(int64_t x, int64_t y) {
  constexpr int64_t kMost = int64_t{1} << 60;
  return y > 0 && x > kMost / y ? kMost : x * y;
}

Shape dense_strides(const Shape& shape) {
  Shape strides(shape.size());
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return strides;
}

Shape unravel(int64_t position, const Shape& shape) {
  Shape index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    index[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return index;
}

size_t resolve_axis(int64_t axis, size_t rank) {
  const auto limit = std::max<int64_t>(static_cast<int64_t>(rank), 1);
  if (axis < -limit || axis >= limit) {
    throw InvalidCall(fmt::format("axis {} is out of range for rank {}", axis, rank));
  }
  return axis < 0 ? axis + limit : axis;
}

Shape broadcast(const Shape& x, const Shape& y) {
  Shape result = x.size() >= y.size() ? x : y;
  const Shape& shorter = x.size() >= y.size() ? y : x;
  for (size_t i = 0; i < shorter.size(); ++i) {
    int64_t& extent = result[result.size() - shorter.size() + i];
    if (extent == 1) extent = shorter[i];
    if (shorter[i] != extent && shorter[i] != 1) {
      throw InvalidCall(fmt::format("shapes {} and {} do not broadcast", describe(x), describe(y)));
    }
  }
  return result;
}

IndexMap strided_positions(const Shape& shape, const Shape& strides, int64_t offset) {
  IndexMap positions(element_count(shape));
  if (positions.empty()) return positions;
  positions[0] = offset;
  // Each axis, from the last on, repeats the block that the axes after it made.
  int64_t block = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    repeat_block(positions.data(), block, shape[axis], strides[axis]);
    block *= shape[axis];
  }
  return positions;
}

IndexMap identity_positions(const Shape& shape) {
  return strided_positions({element_count(shape)}, {1});
}

IndexMap broadcast_positions(const Shape& from, const Shape& to) {
  const Shape dense = dense_strides(from);
  Shape strides(to.size(), 0);
  for (size_t axis = 0; axis < from.size(); ++axis) {
    if (from[axis] != 1) strides[to.size() - from.size() + axis] = dense[axis];
  }
  return strided_positions(to, strides);
}

AxisSplit::AxisSplit(const Shape& shape, int64_t axis) {
  const size_t at = resolve_axis(axis, shape.size());
  if (shape.empty()) return;
  outer = element_count(std::span(shape).first(at));
  length = shape[at];
  inner = element_count(std::span(shape).subspan(at + 1));
}

}  // namespace opconform
