#include "reference/families/blocks.hpp"

namespace opconform {

Blocks::Blocks(const Shape& matrix, const Shape& block) : matrix_(matrix), block_(block), grid_(2) {
  require(matrix.size() == 2, "a tensor with blocks must be a matrix");
  for (size_t axis = 0; axis < 2; ++axis) {
    require(block[axis] >= 0, "a block cannot have a negative extent");
    grid_[axis] = block[axis] == 0
                      ? 1
                      : matrix[axis] / block[axis] + (matrix[axis] % block[axis] != 0 ? 1 : 0);
  }
}

IndexMap Blocks::membership() const {
  const auto along = [&](size_t axis, int64_t i) {
    return block_[axis] == 0 ? 0 : i / block_[axis];
  };
  IndexMap blocks(element_count(matrix_));
  if (blocks.empty()) return blocks;
  for (int64_t column = 0; column < matrix_[1]; ++column) blocks[column] = along(1, column);
  for (int64_t row = 1; row < matrix_[0]; ++row) {
    const int64_t first = along(0, row) * grid_[1];
    for (int64_t column = 0; column < matrix_[1]; ++column)
      blocks[row * matrix_[1] + column] = first + blocks[column];
  }
  return blocks;
}

std::optional<SliceAxis> Blocks::slices(const Call& call, size_t axis, size_t input,
                                        std::initializer_list<size_t> scales) const {
  const bool shares_one_scale = block_[axis] == 0;
  if (!shares_one_scale && matrix_[axis] % block_[axis] != 0) return std::nullopt;
  SliceAxis made{shares_one_scale ? matrix_[axis] : grid_[axis], {}, axis};
  made.of_inputs.resize(call.inputs.size());
  made.of_inputs[input] = axis;
  for (const size_t scale : scales) {
    if (call.has(scale) && !shares_one_scale) made.of_inputs[scale] = axis;
  }
  return made;
}

void require_element_dtype(DType dtype) {
  require(dtype == DType::int8 ||
              (is_float(dtype) && bits_of(dtype) <= 8 && dtype != DType::float8_e8m0fnu),
          "the elements must be int8, or signed floats of at most 8 bits");
}

void require_scale_dtype(DType dtype) {
  require(
      dtype == DType::float32 || dtype == DType::float8_e8m0fnu || dtype == DType::float8_e4m3fn,
      "the scales must be float32, float8_e8m0fnu or float8_e4m3fn");
}

void require_tensor_scale(const Call& call, size_t input) {
  require(!call.has(input) ||
              (call.input(input).dtype == DType::float32 && call.input(input).rank() == 0),
          "the tensor's scale must be a 0-D float32");
}

Ball tensor_scale(const Call& call, size_t input) {
  return call.has(input) ? call.input(input).reals[0] : Ball(1);
}

std::vector<Ball> scaled_elements(const Tensor& elements, const Tensor& scales,
                                  const Blocks& blocks) {
  const IndexMap block_of = blocks.membership();
  std::vector<Ball> values(block_of.size());
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    const Ball element = is_float(elements.dtype) ? elements.reals[i] : elements.number(i);
    values[i] = element * scales.reals[block_of[i]];
  }
  return values;
}

DType dequantized_dtype(const Call& call) {
  const DType to = call.attributes.dtype("to");
  require(has_gradient(to) && to != DType::float64,
          "the result must be float32, float16 or bfloat16");
  return to;
}

Precision dequantized_precision(const Call& call) {
  Precision precision = current_arithmetic.precision;
  precision.storage = dequantized_dtype(call);
  return precision;
}

}  // namespace opconform
