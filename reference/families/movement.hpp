#pragma once

#include "reference/op.hpp"

namespace opconform {

/// For each output element, the input element that it copies. Outputs are laid end to end.
struct Source {
  size_t input;
  int64_t position;
};
using Sources = std::vector<Source>;

/// The position of a source that is not in the input. The output element is left as it was.
inline constexpr int64_t kNowhere = -1;

/// An op that only copies elements. Its gradient is the transpose of `sources`, which is given the
/// call and the shape of the first output. If that is data dependent, the output is a vector.
Op movement(std::string name, std::function<OutputTypes(const Call&)> infer,
            const std::function<Sources(const Call&, const Shape&)>& sources);

/// A movement from the first input to one output of its dtype.
Op rearrangement(std::string name, const std::function<Shape(const Call&)>& shape,
                 const std::function<IndexMap(const Call&, const Shape&)>& positions);

/// An op that gives the elements of its input another shape.
Op reshaping(std::string name, const std::function<Shape(const Call&)>& shape);

Sources from_input(size_t input, const IndexMap& positions);

/// In the order given. Throws InvalidCall if one is out of range or comes twice.
std::vector<size_t> resolve_axes(const Shape& axes, size_t rank);

/// Throws InvalidCall if an extent is negative, or there are too many elements.
Shape checked_shape(const Shape& shape);

/// Throws InvalidCall unless `indices` has an index dtype and something to point at.
void require_indices(const Tensor& indices, int64_t extent);

/// Resolves a negative index. Throws InvalidCall if it is out of range.
int64_t resolve_index(Integer index, int64_t extent);

/// Indices whose last axis addresses the leading axes of a tensor, and so name slices of it.
/// This is the shape of those slices together. Throws InvalidCall.
Shape addressed_shape(const Shape& tensor, const Tensor& indices);
/// Where their elements lie in the tensor.
IndexMap addressed_positions(const Shape& tensor, const Tensor& indices);

}  // namespace opconform
