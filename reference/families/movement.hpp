#pragma once

#include "reference/op.hpp"

namespace opconform {

/// For each output element, the input element that it copies.
struct Source {
  size_t input;
  int64_t position;
};
using Sources = std::vector<Source>;

/// An op that only copies elements. Its gradient is the transpose of `sources`.
/// `sources` is given the call and the shape of the output.
Op movement(std::string name, std::function<OutputTypes(const Call&)> infer,
            const std::function<Sources(const Call&, const Shape&)>& sources);

/// An op that gives the elements of its input another shape.
Op reshaping(std::string name, const std::function<Shape(const Call&)>& shape);

Sources from_input(size_t input, const IndexMap& positions);

/// Throws InvalidCall unless `indices` has an index dtype and something to point at.
void require_indices(const Tensor& indices, int64_t extent);

/// Resolves a negative index. Throws InvalidCall if it is out of range.
int64_t resolve_index(Integer index, int64_t extent);

}  // namespace opconform
