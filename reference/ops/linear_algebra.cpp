#include <fmt/format.h>

#include "reference/families/contraction.hpp"
#include "reference/families/other_dtypes.hpp"
#include "reference/families/slice_axes.hpp"

namespace opconform::linear_algebra_ops {
namespace {

/// A factor, as a batch of matrices of `outer` vectors that are `inner` long.
struct Matrices {
  Shape batch;
  bool is_vector = false;
  int64_t outer = 1;
  int64_t inner = 1;
  int64_t outer_stride = 0;
  int64_t inner_stride = 1;
  size_t outer_axis = 0;

  Matrices(const Shape& shape, bool inner_is_last) {
    require(!shape.empty(), "a 0-D tensor is not a matrix");
    is_vector = shape.size() == 1;
    inner = shape.back();
    if (is_vector) return;
    batch.assign(shape.begin(), shape.end() - 2);
    outer = shape[shape.size() - 2];
    outer_stride = inner;
    outer_axis = batch.size() + (inner_is_last ? 0 : 1);
    if (!inner_is_last) {
      std::swap(outer, inner);
      std::swap(outer_stride, inner_stride);
    }
  }

  /// The axis that is so far from the end of the batch, unless the factor is broadcast along it.
  [[nodiscard]] std::optional<size_t> batch_axis(size_t from_end) const {
    if (from_end > batch.size() || batch[batch.size() - from_end] == 1) return std::nullopt;
    return batch.size() - from_end;
  }

  [[nodiscard]] int64_t start(int64_t matrix, int64_t vector) const {
    return matrix * outer * inner + vector * outer_stride;
  }
};

struct MatrixProduct {
  Matrices x;
  Matrices y;

  [[nodiscard]] Shape shape() const {
    if (x.inner != y.inner)
      throw InvalidCall(fmt::format("the inner extents are {} and {}", x.inner, y.inner));
    Shape extents = broadcast(x.batch, y.batch);
    if (!x.is_vector) extents.push_back(x.outer);
    if (!y.is_vector) extents.push_back(y.outer);
    return extents;
  }

  void visit_terms(const TermVisitor& visit) const {
    const Shape batch = broadcast(x.batch, y.batch);
    const IndexMap x_matrix = broadcast_positions(x.batch, batch);
    const IndexMap y_matrix = broadcast_positions(y.batch, batch);
    std::vector<Term> terms(x.inner);
    for (int64_t k = 0; k < x.inner; ++k) terms[k] = {k * x.inner_stride, k * y.inner_stride};
    int64_t output = 0;
    for (size_t b = 0; b < x_matrix.size(); ++b) {
      for (int64_t i = 0; i < x.outer; ++i, output += y.outer)
        visit({output,
               1,
               {x.start(x_matrix[b], i), y.start(y_matrix[b], 0)},
               y.outer_stride,
               y.outer,
               terms,
               terms});
    }
  }

  /// The batches, rows and columns of the product. `definition` says which inputs are which.
  [[nodiscard]] std::vector<SliceAxis> slice_axes(const Contraction& definition, const Call& call,
                                                  const Shape& output) const {
    const size_t batches = std::max(x.batch.size(), y.batch.size());
    std::vector<SliceAxis> axes;
    for (size_t axis = 0; axis < output.size(); ++axis) {
      SliceAxis& made = axes.emplace_back(SliceAxis{output[axis], {}, axis});
      share_with_broadcast_input(made, call, definition.bias, output.size());
      if (axis < batches) {
        made.of_inputs[definition.x] = x.batch_axis(batches - axis);
        made.of_inputs[definition.y] = y.batch_axis(batches - axis);
      } else if (axis == batches && !x.is_vector) {
        made.of_inputs[definition.x] = x.outer_axis;
      } else {
        made.of_inputs[definition.y] = y.outer_axis;
      }
    }
    return axes;
  }

  /// An independent part is a row of x or a column of y.
  [[nodiscard]] IndependentParts parts(bool of_x) const {
    const Matrices& factor = of_x ? x : y;
    const int64_t vectors = element_count(factor.batch) * factor.outer;
    if (vectors * factor.inner == 0) return {};
    IndependentParts parts{vectors, IndexMap(vectors * factor.inner),
                           IndexMap(element_count(shape()))};
    for (int64_t part = 0; part < vectors; ++part) {
      const int64_t start = factor.start(part / factor.outer, part % factor.outer);
      for (int64_t k = 0; k < factor.inner; ++k)
        parts.of_input[start + k * factor.inner_stride] = part;
    }
    visit_terms([&](const SumRow& row) {
      for (int64_t j = 0; j < row.sums; ++j)
        parts.of_output[row.output + j] =
            parts.of_input[of_x ? row.origin.x : row.origin.y + j * row.y_step];
    });
    return parts;
  }
};

/// Completes `definition`, whose bias broadcasts to the product.
Op product_of_matrices(std::string name, MatrixProduct (*product)(const Call&),
                       Contraction definition) {
  definition.shape = [product](const Call& call) { return product(call).shape(); };
  definition.depth = [product](const Call& call) { return product(call).x.inner; };
  definition.terms = [product](const Call& call, const Shape&, const TermVisitor& visit) {
    product(call).visit_terms(visit);
  };
  definition.bias_positions = [bias = definition.bias](const Call& call, const Shape& output) {
    return broadcast_positions(call.input(bias).shape, output);
  };
  definition.parts = [product, x = definition.x, bias = definition.bias](
                         const Call& call, const Shape& output, size_t input) {
    if (input != bias) return product(call).parts(input == x);
    const Shape& shape = call.input(bias).shape;
    return IndependentParts{element_count(shape), identity_positions(shape),
                            broadcast_positions(shape, output)};
  };
  definition.slice_axes = [product, definition](const Call& call, const Shape& output) {
    return product(call).slice_axes(definition, call, output);
  };
  return contraction(std::move(name), definition);
}

MatrixProduct matmul(const Call& call) {
  return {{call.input(0).shape, !call.attributes.flag("transpose_x")},
          {call.input(1).shape, call.attributes.flag("transpose_y")}};
}

MatrixProduct addmm(const Call& call) {
  require(call.input(1).rank() == 2 && call.input(2).rank() == 2, "x and y must be matrices");
  MatrixProduct product{{call.input(1).shape, true}, {call.input(2).shape, false}};
  require(broadcast(call.input(0).shape, product.shape()) == product.shape(),
          "c must broadcast to the product");
  return product;
}

/// `takes` says which dtypes of x and y the extension is for.
Op matmul_into_float32(std::string name, bool (*takes)(DType x, DType y)) {
  Op op = into_wide_dtype(product_of_matrices(std::move(name), matmul, {}));
  op.infer = [takes, infer = op.infer](const Call& call) {
    require(takes(call.input(0).dtype, call.input(1).dtype), "x or y has the wrong dtype");
    return infer(call);
  };
  return op;
}

bool is_half(DType dtype) { return is_float(dtype) && bits_of(dtype) == 16; }

const Definitions definitions{
    product_of_matrices("matmul", matmul, {}),
    matmul_into_float32("matmul.wide", [](DType x, DType y) { return is_half(x) && y == x; }),
    matmul_into_float32("matmul.half_x",
                        [](DType x, DType y) { return is_half(x) && y == DType::float32; }),
    matmul_into_float32("matmul.half_y",
                        [](DType x, DType y) { return x == DType::float32 && is_half(y); }),
    product_of_matrices("addmm", addmm, {.x = 1, .y = 2, .bias = 0, .scaled = true}),
};

}  // namespace
}  // namespace opconform::linear_algebra_ops
