// The matmul primitive.
#include <algorithm>

#include "devices/cpu/recipes/recipes.hpp"
#include "devices/kernels/shapes.hpp"

namespace opconform::cpu::matmul_recipes {
namespace {

using dnnl::algorithm;

void sum(Planner& planner, const Buffer& target, const Buffer& terms) {
  planner.add(planner.describe.reduction(algorithm::reduction_sum, terms.layout, target.layout),
              {{DNNL_ARG_SRC, terms}, {DNNL_ARG_DST, target}});
}

// The guide wants a stride of 1 along one of a factor's last two axes.
Buffer read_factor(Planner& planner, const Value& value) {
  const Shape strides = strides_in_onednn(value.array);
  if (strides.back() == 1 || strides[strides.size() - 2] == 1) return planner.read(value);
  return planner.read(value, dense_layout(value.array.dtype, value.array.shape));
}

// In the result, it must be the last axis. Version 3.13 ignores the gaps in a single int32 column.
Buffer write_product(Planner& planner, const Value& value) {
  if (value.array.shape.back() > 1 && value.array.strides.back() == 1) return planner.write(value);
  return planner.write(value, dense_layout(value.array.dtype, value.array.shape));
}

// target = left * right, summed over the batch axes along which target was broadcast.
void multiply(Planner& planner, const Value& target, const Value& left, const Value& right,
              const PostOps& then = {}) {
  Shape shape = target.array.shape;
  for (int axis = 0; axis < target.array.rank() - 2; ++axis) {
    shape[axis] = std::max(left.array.shape[axis], right.array.shape[axis]);
  }
  const bool summed = shape != target.array.shape;
  const Buffer a = read_factor(planner, left);
  const Buffer b = read_factor(planner, right);
  const Buffer c = write_product(planner, target);
  const Buffer products = summed ? planner.temporary(dense_layout(OC_FLOAT32, shape)) : c;
  planner.add(planner.describe.matmul(a.layout, b.layout, products.layout, then.chain),
              then.with({{DNNL_ARG_SRC, a}, {DNNL_ARG_WEIGHTS, b}, {DNNL_ARG_DST, products}}));
  if (summed) sum(planner, c, products);
}

void matmul(Planner& planner) {
  const kernels::MatmulShapes shapes(planner.call);
  const Value x = planner.input(0);
  const Value y = planner.input(1);
  const Value z = planner.result();
  if (kOneDnnBytes.contains(z.array.dtype)) throw NoPrimitive();
  multiply(planner, z.with(shapes.product(z.array)), x.with(shapes.left(x.array)),
           y.with(shapes.right(y.array)), planner.epilogue);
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

float factor(const Planner& planner, const char* name) {
  return static_cast<float>(planner.call.attribute(name).real());
}

PostOps times_alpha(const Planner& planner) {
  PostOps then;
  if (factor(planner, "alpha") != 1) api::append(then.chain, api::times(factor(planner, "alpha")));
  return then;
}

// As a float32 matrix.
Buffer times_beta(Planner& planner, const Value& value) {
  const Value matrix = value.padded_to(2);
  Buffer source = planner.read(matrix, dense_layout(OC_FLOAT32, matrix.array.shape));
  const float beta = factor(planner, "beta");
  return beta == 1 ? source : planner.computed(api::times(beta), source);
}

void addmm(Planner& planner) {
  PostOps then = times_alpha(planner);
  if (factor(planner, "beta") != 0) {
    then.append(algorithm::binary_add, times_beta(planner, planner.input(0)));
  }
  multiply(planner, planner.result(), planner.input(1), planner.input(2), then);
}

void addmm_backward(Planner& planner) {
  const Value g = planner.cotangent();
  const auto transposed = [&](size_t input) {
    return planner.input(input).with(planner.input(input).array.transposed());
  };
  if (planner.call.wanted(0)) {
    const Value dc = planner.result(0).padded_to(2);
    const Buffer terms = times_beta(planner, g);
    if (dc.array.shape == g.array.shape) {
      planner.add_reorder(terms, planner.in_place(dc));
    } else {
      sum(planner, planner.write(dc, dense_layout(dc.array.dtype, dc.array.shape)), terms);
    }
  }
  if (planner.call.wanted(1)) {
    multiply(planner, planner.result(1), g, transposed(2), times_alpha(planner));
  }
  if (planner.call.wanted(2)) {
    multiply(planner, planner.result(2), transposed(1), g, times_alpha(planner));
  }
}

const Recipes kRecipes{
    {"matmul", kOneDnnNumbers, matmul, matmul_backward},
    {"addmm", kOneDnnFloats, addmm, addmm_backward},
};

}  // namespace
}  // namespace opconform::cpu::matmul_recipes
