#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "reference/answer.hpp"
#include "reference/call.hpp"

namespace opconform {

/// Splits one input into parts that do not interact, such as the rows of a row-wise op. The output
/// elements of a part depend on no element of that input outside the part.
struct IndependentParts {
  int64_t count = 1;
  /// The part of each input element.
  IndexMap of_input;
  /// The part of each output element, with the outputs laid end to end. Outputs of one shape may
  /// share one list.
  IndexMap of_output;
  /// Input elements that are given no gradient, although outputs depend on them.
  IndexMap frozen;
};

/// An axis along which an op with one output treats every slice alike and on its own, as it does
/// the images of a batch. A slice of the output depends on the same slice of each input that has
/// the axis, and not on the slice's position.
struct SliceAxis {
  int64_t slices = 1;
  /// The axis in each input that has it. Its extent is a multiple of `slices`.
  std::vector<std::optional<size_t>> of_inputs;
  size_t of_output = 0;
  /// Bounds are sharper if at least so many slices differ.
  int64_t best_kept_distinct = 0;
};

/// What backward knows beyond the forward call.
struct Upstream {
  /// The forward outputs, with the error of the op and of their storage.
  std::vector<Tensor> outputs;
  /// The upstream gradients, one per output. Empty where the output is not a float.
  const std::vector<Tensor>& cotangents;
};

using OutputTypes = std::vector<TensorType>;

inline constexpr std::string_view kSeedAttribute = "seed";

/// The meaning of an op.
struct Op {
  std::string name;
  /// Reads shapes, dtypes and attributes, but no data. Throws InvalidCall.
  std::function<OutputTypes(const Call&)> infer;
  /// Fills in outputs that start as zeros of the inferred types.
  std::function<void(const Call&, Answer&)> forward;
  /// Fills in gradients, one per input, that start as zeros. Empty if the op has none.
  std::function<void(const Call&, const Upstream&, Answer&)> backward;
  /// Splits an input into its IndependentParts. Empty if every output may depend on every element.
  std::function<IndependentParts(const Call&, size_t input)> parts;
  /// Forward is one + - or *, and must be correctly rounded.
  bool single_step = false;
  /// IEEE 754 or C fixes the sign of a zero output.
  bool signed_zeros = false;
  /// Each output element depends on one element of each input, so it may overwrite one.
  bool elementwise = false;
  /// Forward only copies elements, so dtypes of one width are all the same to it.
  bool moves_data = false;
  /// It knows that a negative Integer stands for the upper half of uint64, or need not know. Any
  /// other op that does not just move data refuses that dtype.
  bool takes_uint64 = false;
  /// It draws its result, from the seed in kSeedAttribute, and is judged by its distribution.
  bool is_random = false;
  /// The multiply-adds of forward, from shapes alone. Empty if about one per element.
  std::function<int64_t(const Call&)> work;
  /// The elements that a plain kernel computes or gathers on the way to its output, such as the
  /// scores of attention, from shapes alone. Empty if there are few.
  std::function<int64_t(const Call&)> intermediates;
  /// Reads no data. Empty if the op has no such axes, or does not name them.
  std::function<std::vector<SliceAxis>(const Call&)> slice_axes;
  /// Whether this input is a mask whose infinities only hide terms, so that the gradients which
  /// meet them keep their bounds. Empty if the op has no such input.
  std::function<bool(const Call&, size_t input)> only_hides;
  /// Inputs or outputs may be complex. A ComplexRule sets this for an op of real numbers.
  bool takes_complex = false;
  /// Real inputs give a complex output.
  bool makes_complex = false;
};

/// A static one of these adds ops to the reference.
struct Definitions {
  Definitions(std::initializer_list<Op> ops);
};

inline Op taking_uint64(Op op) {
  op.takes_uint64 = true;
  return op;
}

const Op* find_op(std::string_view name);
std::vector<std::string> op_names();

/// Throws InvalidCall with `cause` unless `condition` holds.
inline void require(bool condition, const char* cause) {
  if (!condition) throw InvalidCall(cause);
}

void require_same_dtype(const Tensor& x, const Tensor& y);
void require_shape(const Tensor& tensor, const Shape& shape, std::string_view name);

}  // namespace opconform
