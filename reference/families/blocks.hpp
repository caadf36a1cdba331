// Block formats: a matrix of narrow elements, and a smaller matrix with a scale for each block.
#pragma once

#include "reference/op.hpp"

namespace opconform {

/// A matrix cut into blocks. The last ones along each axis may be partial.
class Blocks {
 public:
  /// `block` is a block's rows and columns, of which 0 stands for the whole axis.
  Blocks(const Shape& matrix, const Shape& block);

  /// How many blocks there are along each axis, which is the shape of the scales.
  [[nodiscard]] const Shape& grid() const { return grid_; }
  /// The block of each element.
  [[nodiscard]] IndexMap membership() const;

  /// The matrix's rows (axis 0) or columns as slices, where `input` is the matrix and `scales` are
  /// the inputs that have the grid's shape. Nothing if the last block is partial.
  [[nodiscard]] std::optional<SliceAxis> slices(const Call& call, size_t axis, size_t input,
                                                std::initializer_list<size_t> scales) const;

 private:
  Shape matrix_;
  Shape block_;
  Shape grid_;
};

/// Throws InvalidCall unless it is int8 or a signed float of at most 8 bits.
void require_element_dtype(DType dtype);
/// Likewise for float32, float8_e8m0fnu and float8_e4m3fn.
void require_scale_dtype(DType dtype);

/// The optional float32 that scales a whole tensor, or 1.
void require_tensor_scale(const Call& call, size_t input);
Ball tensor_scale(const Call& call, size_t input);

/// Each element times the scale of its block.
std::vector<Ball> scaled_elements(const Tensor& elements, const Tensor& scales,
                                  const Blocks& blocks);

/// The attribute `to`, which must be float32 or a float of 16 bits.
DType dequantized_dtype(const Call& call);
/// The current precision, for a kernel whose values have that dtype and not the cell's.
Precision dequantized_precision(const Call& call);

}  // namespace opconform
