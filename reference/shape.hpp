#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace opconform {

using Shape = std::vector<int64_t>;

/// For each element of one tensor, in row-major order, a flat position in another.
using IndexMap = std::vector<int64_t>;

/// The call has no meaning: a bad axis, shapes that clash.
class InvalidCall : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// As in "[2, 3]".
std::string describe(const Shape& shape);

int64_t element_count(std::span<const int64_t> shape);
/// The product of two counts, or 2^60 if that is less. For costs, which need only be compared.
int64_t saturating_product(int64_t x, int64_t y);
Shape dense_strides(const Shape& shape);

/// The multi-index of a flat position.
Shape unravel(int64_t position, const Shape& shape);

/// Resolves a negative axis. A 0-D tensor accepts 0 and -1.
size_t resolve_axis(int64_t axis, size_t rank);

Shape broadcast(const Shape& x, const Shape& y);

/// Where each element of a strided view lies.
IndexMap strided_positions(const Shape& shape, const Shape& strides, int64_t offset = 0);

/// Each element's own position: 0, 1, 2 and so on.
IndexMap identity_positions(const Shape& shape);

/// For each element of `to`, the element of `from` that is broadcast to it.
IndexMap broadcast_positions(const Shape& from, const Shape& to);

/// A tensor seen as [outer, length, inner] around one axis.
struct AxisSplit {
  int64_t outer = 1;
  int64_t length = 1;
  int64_t inner = 1;

  AxisSplit(const Shape& shape, int64_t axis);

  [[nodiscard]] int64_t position(int64_t before, int64_t along, int64_t after) const {
    return (before * length + along) * inner + after;
  }
};

}  // namespace opconform
