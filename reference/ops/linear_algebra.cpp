#include <fmt/format.h>

#include "reference/families/contraction.hpp"

namespace opconform {
namespace {

/// An operand of matmul, as a batch of matrices of `outer` vectors that are `inner` long.
struct Matrices {
  Shape batch;
  bool is_vector = false;
  int64_t outer = 1;
  int64_t inner = 1;
  int64_t outer_stride = 0;
  int64_t inner_stride = 1;

  Matrices(const Call& call, size_t input) {
    const Shape& shape = call.input(input).shape;
    require(!shape.empty(), "matmul takes no 0-D tensor");
    is_vector = shape.size() == 1;
    inner = shape.back();
    if (is_vector) return;
    batch.assign(shape.begin(), shape.end() - 2);
    outer = shape[shape.size() - 2];
    outer_stride = inner;
    const bool inner_is_last =
        input == 0 ? !call.attributes.flag("transpose_x") : call.attributes.flag("transpose_y");
    if (!inner_is_last) {
      std::swap(outer, inner);
      std::swap(outer_stride, inner_stride);
    }
  }

  [[nodiscard]] int64_t position(int64_t matrix, int64_t vector, int64_t k) const {
    return matrix * outer * inner + vector * outer_stride + k * inner_stride;
  }
};

Shape matmul_shape(const Call& call) {
  const Matrices x(call, 0);
  const Matrices y(call, 1);
  if (x.inner != y.inner)
    throw InvalidCall(fmt::format("the inner extents are {} and {}", x.inner, y.inner));
  Shape shape = broadcast(x.batch, y.batch);
  if (!x.is_vector) shape.push_back(x.outer);
  if (!y.is_vector) shape.push_back(y.outer);
  return shape;
}

void matmul_terms(const Call& call, const Shape&, const TermVisitor& visit) {
  const Matrices x(call, 0);
  const Matrices y(call, 1);
  const Shape batch = broadcast(x.batch, y.batch);
  const IndexMap x_matrix = broadcast_positions(x.batch, batch);
  const IndexMap y_matrix = broadcast_positions(y.batch, batch);
  std::vector<Term> terms(x.inner);
  int64_t output = 0;
  for (size_t b = 0; b < x_matrix.size(); ++b) {
    for (int64_t i = 0; i < x.outer; ++i) {
      for (int64_t j = 0; j < y.outer; ++j) {
        for (int64_t k = 0; k < x.inner; ++k)
          terms[k] = {x.position(x_matrix[b], i, k), y.position(y_matrix[b], j, k)};
        visit(output++, terms);
      }
    }
  }
}

/// A lane is a row of x or a column of y.
Lanes matmul_lanes(const Call& call, const Shape& output, size_t input) {
  const Matrices operand(call, input);
  const int64_t count = call.input(input).count();
  if (count == 0) return {};
  Lanes lanes{count / operand.inner, IndexMap(count), IndexMap(element_count(output))};
  for (int64_t lane = 0; lane < lanes.count; ++lane) {
    for (int64_t k = 0; k < operand.inner; ++k) {
      lanes.of_input[operand.position(lane / operand.outer, lane % operand.outer, k)] = lane;
    }
  }
  matmul_terms(call, output, [&](int64_t position, const std::vector<Term>& terms) {
    lanes.of_output[position] = lanes.of_input[input == 0 ? terms[0].x : terms[0].y];
  });
  return lanes;
}

const Definitions definitions{
    contraction("matmul", {.shape = matmul_shape, .terms = matmul_terms, .lanes = matmul_lanes}),
};

}  // namespace
}  // namespace opconform
