#include "reference/families/window.hpp"

namespace opconform {
namespace {

constexpr size_t kX = 0;
constexpr size_t kWeight = 1;
constexpr size_t kBias = 2;

Window window_of(const Call& call, size_t spatial_rank) {
  const Shape& weight = call.input(kWeight).shape;
  require(weight.size() == spatial_rank + 2,
          "weight must have one axis per spatial axis, and two more");
  return {call, Shape(weight.begin() + 2, weight.end()), spatial_rank};
}

Shape convolution_shape(const Call& call, size_t spatial_rank) {
  Shape shape = window_of(call, spatial_rank).output();
  const Shape& x = call.input(kX).shape;
  const Shape& weight = call.input(kWeight).shape;
  const int64_t groups = call.attributes.integer("groups");
  require(groups > 0 && x[1] % groups == 0 && weight[0] % groups == 0,
          "groups must divide the input and output channels");
  require(x[1] / groups == weight[1], "weight must have the input channels of one group");
  if (call.has(kBias)) require_shape(call.input(kBias), {weight[0]}, "bias");
  shape.insert(shape.begin(), {x[0], weight[0]});
  return shape;
}

void convolution_terms(const Call& call, const Shape& output, const TermVisitor& visit) {
  const Window window = window_of(call, output.size() - 2);
  const std::vector<IndexMap> places = window.taps();
  const int64_t plane = element_count(window.input);
  const int64_t channels = call.input(kX).shape[1];
  const int64_t group_channels = call.input(kWeight).shape[1];
  const int64_t group_filters = output[1] / call.attributes.integer("groups");
  std::vector<Term> terms(group_channels * element_count(window.kernel));
  int64_t position = 0;
  for (int64_t n = 0; n < output[0]; ++n) {
    for (int64_t filter = 0; filter < output[1]; ++filter) {
      const int64_t first_plane = n * channels + filter / group_filters * group_channels;
      for (const IndexMap& taps : places) {
        int64_t i = 0;
        for (int64_t c = 0; c < group_channels; ++c) {
          for (const int64_t tap : taps) {
            terms[i] = {tap == kPadding ? kPadding : (first_plane + c) * plane + tap,
                        filter * std::ssize(terms) + i};
            ++i;
          }
        }
        visit(position++, terms);
      }
    }
  }
}

/// For each element of a tensor of this shape, its index along one axis.
IndexMap index_along(size_t axis, const Shape& shape) {
  Shape strides(shape.size());
  strides[axis] = 1;
  return strided_positions(shape, strides);
}

/// A lane is a sample of x, or an output channel of weight and bias.
Lanes convolution_lanes(const Call& call, const Shape& output, size_t input) {
  const Shape& shape = call.input(input).shape;
  return {shape[0], index_along(0, shape), index_along(input == kX ? 0 : 1, output)};
}

Op convolution(std::string name, size_t spatial_rank) {
  return contraction(
      std::move(name),
      {.shape = [=](const Call& call) { return convolution_shape(call, spatial_rank); },
       .terms = convolution_terms,
       .bias_positions = [](const Shape& output) { return index_along(1, output); },
       .lanes = convolution_lanes});
}

const Definitions definitions{convolution("conv2d", 2)};

}  // namespace
}  // namespace opconform
