#pragma once

#include "harness/generate/graphs/builder.hpp"

/// Each move adds a step or a few that read `x`, and returns the result. All throw Unsuitable.
namespace opconform::moves {

using Move = Node (*)(GraphBuilder&, const Node& x);

// In elementwise_moves.cpp.
Node activation(GraphBuilder& b, const Node& x);
Node unary(GraphBuilder& b, const Node& x);
/// Adds or subtracts a parameter, on either side.
Node bias(GraphBuilder& b, const Node& x);
/// Multiplies or divides by a parameter.
Node scale(GraphBuilder& b, const Node& x);
/// Adds or multiplies by an earlier value or a new input.
Node residual(GraphBuilder& b, const Node& x);
Node binary(GraphBuilder& b, const Node& x);
Node clip(GraphBuilder& b, const Node& x);
Node select(GraphBuilder& b, const Node& x);
Node cast(GraphBuilder& b, const Node& x);
/// Quantizes and dequantizes.
Node requantize(GraphBuilder& b, const Node& x);

struct Quantization {
  Node scale;
  Node zero_point;
  AttributeValue axis;
};
Quantization any_quantization(GraphBuilder& b, const Node& x);
Node requantize_as(GraphBuilder& b, const Node& x, Quantization how);
/// With values from `low` to `high`.
Node constant(GraphBuilder& b, const TensorType& type, double low, double high);

// In view_moves.cpp.
Node transpose(GraphBuilder& b, const Node& x);
Node reshape(GraphBuilder& b, const Node& x);
Node slice(GraphBuilder& b, const Node& x);
/// Cuts the ends off one of the axes after the second.
Node crop(GraphBuilder& b, const Node& x);
/// Overwrites a slice, which is what an assignment in place becomes in a graph.
Node update(GraphBuilder& b, const Node& x);
Node pad(GraphBuilder& b, const Node& x);
Node unsqueeze(GraphBuilder& b, const Node& x);
Node concat(GraphBuilder& b, const Node& x);
Node split(GraphBuilder& b, const Node& x);
/// Any of those above, or another op that only moves data.
Node view(GraphBuilder& b, const Node& x);

// In layer_moves.cpp.
Node reduce(GraphBuilder& b, const Node& x);
/// A softmax or a running sum.
Node along_axis(GraphBuilder& b, const Node& x);
Node normalise(GraphBuilder& b, const Node& x);
Node batch_norm(GraphBuilder& b, const Node& x);
Node product(GraphBuilder& b, const Node& x);
Node convolve(GraphBuilder& b, const Node& x);
/// A convolution or a product whose result has the shape of `x`.
Node layer_of_same_shape(GraphBuilder& b, const Node& x);
Node pool(GraphBuilder& b, const Node& x);

/// Any axis, counted from either end.
int64_t any_axis(GraphBuilder& b, const Node& x);
/// Weights under which sums of `terms` products keep their size.
Node weights(GraphBuilder& b, const TensorType& type, int64_t terms);

}  // namespace opconform::moves
