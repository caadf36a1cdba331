#pragma once

#include <array>
#include <span>

#include "reference/families/rows.hpp"

namespace opconform {

/// An input whose axes are labelled with lower-case letters, as in einsum.
struct LabelledInput {
  const char* name;
  std::string_view axes;
  bool optional = false;
  /// It may be float32 where the first input is narrower.
  bool mixed = false;
  bool is_index = false;
};

/// The extent of each label in a call.
class LabelledAxes {
 public:
  /// Throws InvalidCall unless the inputs have these ranks, agree on each label's extent, and have
  /// the first one's float dtype.
  LabelledAxes(const Call& call, std::span<const LabelledInput> inputs);

  [[nodiscard]] int64_t operator[](char label) const { return extents_.at(label - 'a'); }
  /// Gives an extent to a label that the inputs lack. Throws InvalidCall if they have another.
  void bind(char label, int64_t extent, std::string_view name);

  [[nodiscard]] Shape shape(std::string_view labels) const;
  /// The product of the extents, as a cost.
  [[nodiscard]] int64_t cost(std::string_view labels) const;
  /// The IndependentParts of an input, if the op treats each slice on its own along the axes that
  /// this input shares with every output.
  [[nodiscard]] IndependentParts parts(std::string_view input,
                                       std::initializer_list<std::string_view> outputs) const;

 private:
  std::array<int64_t, 26> extents_{};
};

/// An element of an optional input, which is zero if the input is absent.
inline Ball element_or_zero(const Call& call, size_t input, int64_t position) {
  return call.has(input) ? call.input(input).reals[position] : Ball(0);
}

/// A final state has the dtype of the initial one, or without that of the first input.
inline DType state_dtype(const Call& call, size_t state) {
  return call.input(call.has(state) ? state : 0).dtype;
}

}  // namespace opconform
