// The matmul, convolution and pooling primitives.
#include <algorithm>

#include "devices/cpu/recipes/recipes.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/window.hpp"

namespace opconform::cpu {
namespace {

// target = left * right, summed over the batch axes along which target was broadcast.
void multiply(Planner& planner, const Value& target, const Value& left, const Value& right) {
  Shape shape = target.array.shape;
  for (int axis = 0; axis < target.array.rank() - 2; ++axis) {
    shape[axis] = std::max(left.array.shape[axis], right.array.shape[axis]);
  }
  const bool summed = shape != target.array.shape;
  const Buffer a = planner.read(left);
  const Buffer b = planner.read(right);
  const Buffer c = planner.write(target);
  const Buffer products = summed ? planner.temporary(dense_layout(OC_FLOAT32, shape)) : c;
  planner.add(planner.describe.matmul(a.layout, b.layout, products.layout),
              {{DNNL_ARG_SRC, a}, {DNNL_ARG_WEIGHTS, b}, {DNNL_ARG_DST, products}});
  if (!summed) return;
  planner.add(planner.describe.reduction(dnnl::algorithm::reduction_sum, products.layout, c.layout),
              {{DNNL_ARG_SRC, products}, {DNNL_ARG_DST, c}});
}

void matmul(Planner& planner) {
  const kernels::MatmulShapes shapes(planner.call);
  const Value x = planner.input(0);
  const Value y = planner.input(1);
  const Value z = planner.result();
  multiply(planner, z.with(shapes.product(z.array)), x.with(shapes.left(x.array)),
           y.with(shapes.right(y.array)));
}

void matmul_backward(Planner& planner) {
  const kernels::MatmulShapes shapes(planner.call);
  const Value g = planner.cotangent().with(shapes.product(planner.cotangent().array));
  if (planner.call.wanted(0)) {
    const Value dx = planner.result(0);
    const Value y = planner.input(1);
    multiply(planner, dx.with(shapes.left(dx.array)), g,
             y.with(shapes.right(y.array).transposed()));
  }
  if (planner.call.wanted(1)) {
    const Value dy = planner.result(1);
    const Value x = planner.input(0);
    multiply(planner, dy.with(shapes.right(dy.array)), x.with(shapes.left(x.array).transposed()),
             g);
  }
}

// Ceil mode becomes extra padding at the end.
api::Sliding sliding_of(const Call& call, const Shape& kernel, bool ceil_mode) {
  const kernels::Window window(call, kernel, ceil_mode);
  api::Sliding sliding;
  sliding.kernel = kernel;
  for (int i = 0; i < window.rank; ++i) {
    const kernels::Window::Axis& axis = window.axes[i];
    const int64_t reach = (axis.output - 1) * axis.stride + (axis.kernel - 1) * axis.dilation + 1;
    sliding.strides.push_back(axis.stride);
    sliding.dilations.push_back(axis.dilation - 1);
    sliding.before.push_back(axis.padding);
    sliding.after.push_back(std::max(axis.padding, reach - axis.input - axis.padding));
  }
  return sliding;
}

// With more than one group, oneDNN's weights have an axis for the groups.
Shape grouped_weights(const Call& call) {
  Shape shape = call.input(1).shape();
  const int64_t groups = call.attribute("groups").integer();
  if (groups > 1) {
    shape[0] /= groups;
    shape.insert(shape.begin(), groups);
  }
  return shape;
}

// oneDNN chooses the layouts, as it must for its direct kernels.
api::Convolution convolution_operands(const Call& call, const Shape& result) {
  const Shape weight = call.input(1).shape();
  const oc_dtype dtype = call.dtype();
  return {any_layout(dtype, call.input(0).shape()), any_layout(dtype, grouped_weights(call)),
          call.has_input(2) ? dense_layout(dtype, {weight[0]}) : api::Layout(),
          any_layout(dtype, result),
          sliding_of(call, Shape(weight.begin() + 2, weight.end()), false)};
}

Buffer read_weights(Planner& planner, const api::Primitive& primitive) {
  return planner.read_reshaped(planner.input(1), grouped_weights(planner.call),
                               primitive.weights_desc(0));
}

void convolution(Planner& planner) {
  const Value result = planner.result();
  const api::Convolution operands = convolution_operands(planner.call, result.array.shape);
  const api::Primitive primitive = planner.describe.convolution(operands);
  Arguments arguments{{DNNL_ARG_SRC, planner.read(planner.input(0), primitive.src_desc(0))},
                      {DNNL_ARG_WEIGHTS, read_weights(planner, primitive)},
                      {DNNL_ARG_DST, planner.write(result, primitive.dst_desc(0))}};
  if (planner.call.has_input(2)) {
    arguments.emplace_back(DNNL_ARG_BIAS, planner.read(planner.input(2), operands.bias));
  }
  planner.add(primitive, arguments);
}

void convolution_backward(Planner& planner) {
  const Call& call = planner.call;
  const Value g = planner.cotangent();
  const api::Convolution operands = convolution_operands(call, g.array.shape);
  if (call.wanted(0)) {
    const api::Primitive primitive = planner.describe.convolution_backward_data(operands);
    planner.add(primitive, {{DNNL_ARG_DIFF_DST, planner.read(g, primitive.diff_dst_desc(0))},
                            {DNNL_ARG_WEIGHTS, read_weights(planner, primitive)},
                            {DNNL_ARG_DIFF_SRC,
                             planner.write(planner.result(0), primitive.diff_src_desc(0))}});
  }
  if (!call.wanted(1) && !call.wanted(2)) return;

  const api::Primitive primitive = planner.describe.convolution_backward_weights(operands);
  const api::Layout weights = primitive.diff_weights_desc(0);
  Arguments arguments{
      {DNNL_ARG_SRC, planner.read(planner.input(0), primitive.src_desc(0))},
      {DNNL_ARG_DIFF_DST, planner.read(g, primitive.diff_dst_desc(0))},
      {DNNL_ARG_DIFF_WEIGHTS,
       call.wanted(1) ? planner.write_reshaped(planner.result(1), grouped_weights(call), weights)
                      : planner.temporary(weights)}};
  if (call.has_input(2)) {
    arguments.emplace_back(DNNL_ARG_DIFF_BIAS, call.wanted(2)
                                                   ? planner.write(planner.result(2), operands.bias)
                                                   : planner.temporary(operands.bias));
  }
  planner.add(primitive, arguments);
}

api::Sliding pooling_window(const Call& call) {
  return sliding_of(call, call.attribute("kernel").integers(), call.attribute("ceil_mode").flag());
}

void max_pool(Planner& planner) {
  const Buffer x = planner.read(planner.input(0));
  const Buffer y = planner.write(planner.result());
  planner.add(planner.describe.max_pooling(dnnl::prop_kind::forward_inference, x.layout, y.layout,
                                           pooling_window(planner.call)),
              {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}});
}

// The backward primitive needs the positions that a forward pass leaves in its workspace.
void max_pool_backward(Planner& planner) {
  const api::Sliding sliding = pooling_window(planner.call);
  // Version 3 clears the gradient as if it had no gaps, so it gets a dense one.
  const Value input = planner.input(0);
  const Buffer x = planner.read(input, dense_layout(input.array.dtype, input.array.shape));
  const Buffer g = planner.read(planner.cotangent());
  const api::Primitive forward =
      planner.describe.max_pooling(dnnl::prop_kind::forward_training, x.layout, g.layout, sliding);
  const Buffer workspace = planner.temporary(forward.workspace_desc());
  planner.add(forward, {{DNNL_ARG_SRC, x},
                        {DNNL_ARG_DST, planner.temporary(g.layout)},
                        {DNNL_ARG_WORKSPACE, workspace}});
  planner.add(planner.describe.max_pooling_backward(x.layout, g.layout, sliding),
              {{DNNL_ARG_DIFF_DST, g},
               {DNNL_ARG_WORKSPACE, workspace},
               {DNNL_ARG_DIFF_SRC, planner.write(planner.result(), x.layout)}});
}

}  // namespace

std::vector<OpRecipes> contraction_recipes() {
  return {
      {"matmul", kOneDnnFloats, matmul, matmul_backward},
      {"conv2d", kOneDnnFloats, convolution, convolution_backward},
      {"max_pool2d", kOneDnnSelectable, max_pool, max_pool_backward},
  };
}

}  // namespace opconform::cpu
