#include "reference/families/contraction.hpp"
#include "reference/families/groups.hpp"

namespace opconform::grouped_matmul_ops {
namespace {

constexpr size_t kX = 0;
constexpr size_t kWeight = 1;
constexpr size_t kEnds = 2;

Shape product_shape(const Call& call) {
  const Tensor& x = call.input(kX);
  const Tensor& weight = call.input(kWeight);
  require(is_float(x.dtype) && x.rank() == 2 && weight.rank() == 3,
          "x must be a matrix of floats, and weight a stack of such");
  require_index_type(call.input(kEnds), 1, "ends");
  require_shape(weight, {call.input(kEnds).count(), x.shape[1], weight.shape[2]}, "weight");
  return {x.shape[0], weight.shape[2]};
}

/// For each row of x, the matrix that it is multiplied by.
IndexMap experts_by_row(const Call& call) {
  IndexMap experts;
  int64_t expert = 0;
  for (const Group group : groups_up_to(call.input(kEnds), call.input(kX).shape[0]))
    experts.resize(group.end, expert++);
  return experts;
}

void visit_terms(const Call& call, const Shape& output, const TermVisitor& visit) {
  const int64_t depth = call.input(kX).shape[1];
  const int64_t columns = output[1];
  std::vector<Term> terms(depth);
  for (int64_t k = 0; k < depth; ++k) terms[k] = {k, k * columns};
  int64_t row = 0;
  for (const int64_t expert : experts_by_row(call)) {
    visit({row * columns, 1, {row * depth, expert * depth * columns}, 1, columns, terms, terms});
    ++row;
  }
}

/// An independent part is a row of x, or a column of one expert.
IndependentParts parts(const Call& call, const Shape& output, size_t input) {
  if (input == kEnds) return {};
  const Shape& shape = call.input(input).shape;
  if (input == kX) {
    const Shape rows{output[0], 1};
    return {output[0], broadcast_positions(rows, shape), broadcast_positions(rows, output)};
  }
  IndependentParts columns{shape[0] * shape[2],
                           broadcast_positions({shape[0], 1, shape[2]}, shape)};
  for (const int64_t expert : experts_by_row(call)) {
    for (int64_t j = 0; j < output[1]; ++j) columns.of_output.push_back(expert * output[1] + j);
  }
  return columns;
}

const Definitions definitions{contraction(
    "grouped_matmul",
    {.shape = product_shape,
     .depth = [](const Call& call) { return call.input(kX).shape[1]; },
     .terms = visit_terms,
     .parts = parts,
     .slice_axes =
         [](const Call&, const Shape& output) {
           return std::vector<SliceAxis>{{output[1], {std::nullopt, 2, std::nullopt}, 1}};
         },
     .bias = SIZE_MAX})};

}  // namespace
}  // namespace opconform::grouped_matmul_ops
