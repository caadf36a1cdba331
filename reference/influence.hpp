#pragma once

#include "reference/op.hpp"

namespace opconform {

/// One flag per element.
using Marks = std::vector<uint8_t>;

/// The number of an element, when the elements of all outputs are laid end to end.
template <class Output>
int64_t flat_position(const std::vector<Output>& outputs, Place place) {
  for (size_t before = 0; before < place.result; ++before)
    place.position += number_count(outputs[before]);
  return place.position;
}

template <class Output>
int64_t total_count(const std::vector<Output>& outputs) {
  return flat_position(outputs, {outputs.size(), 0});
}

/// Which input elements of a call can affect which output elements, as far as the op's
/// IndependentParts tell. Output elements are numbered by flat_position.
class Influence {
 public:
  using Predicate = std::function<bool(const Tensor&, int64_t position)>;

  /// Borrows `op` and `call`. `output_count` is the outputs' total_count, or 1 to take them as one.
  Influence(const Op& op, const Call& call, int64_t output_count)
      : op_(op), call_(call), output_count_(output_count), parts_(call.inputs.size()) {}

  [[nodiscard]] const IndependentParts& parts(size_t input) const;

  /// The output elements that depend on an element of `input` that satisfies `matches`.
  [[nodiscard]] Marks outputs_reached_by(size_t input, const Predicate& matches) const;
  /// The same, for the marked elements.
  [[nodiscard]] Marks outputs_reached_from(size_t input, const Marks& elements) const;
  /// The output elements that depend on an element of any input that satisfies `matches`.
  [[nodiscard]] Marks outputs_reached_by(const Predicate& matches) const;
  /// The elements of `input` on which a marked output depends.
  [[nodiscard]] Marks elements_reaching(size_t input, const Marks& outputs) const;

 private:
  [[nodiscard]] IndependentParts find_parts(size_t input) const;

  const Op& op_;
  const Call& call_;
  int64_t output_count_;
  /// The parts of each input, found on first use.
  mutable std::vector<std::optional<IndependentParts>> parts_;
};

}  // namespace opconform
