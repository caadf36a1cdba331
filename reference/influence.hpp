#pragma once

#include "reference/op.hpp"

namespace opconform {

/// One flag per element.
using Marks = std::vector<uint8_t>;

/// Which input elements of a call can affect which output elements, as far as its lanes tell.
class Influence {
 public:
  using Predicate = std::function<bool(const Tensor&, int64_t position)>;

  /// Borrows `op` and `call`. `output_count` is the number of elements in each output.
  Influence(const Op& op, const Call& call, int64_t output_count)
      : op_(op), call_(call), output_count_(output_count) {}

  [[nodiscard]] Lanes lanes(size_t input) const;

  /// The output elements that depend on an element of `input` that satisfies `matches`.
  [[nodiscard]] Marks outputs_reached_by(size_t input, const Predicate& matches) const;
  /// The same, over all inputs.
  [[nodiscard]] Marks outputs_reached_by(const Predicate& matches) const;
  /// The elements of `input` on which a marked output depends.
  [[nodiscard]] Marks elements_reaching(size_t input, const Marks& outputs) const;

 private:
  const Op& op_;
  const Call& call_;
  int64_t output_count_;
};

}  // namespace opconform
