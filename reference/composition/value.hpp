#pragma once

#include <array>

#include "reference/answer.hpp"

namespace opconform {

/// A tensor between two steps, as far as it is known. A float element is a ball. An integer element
/// has one value, or two neighbouring values, or is free to hold any.
struct Value : Result {
  /// A device's zeros have the signs that these have.
  bool signed_zeros = true;

  Value() = default;
  /// Folds the result's other right answers into its elements.
  explicit Value(Result result);

  [[nodiscard]] bool is_free(int64_t position) const {
    return is_float(dtype) ? reals[position].is_unconstrained() : free_integers.contains(position);
  }
  void set_free(int64_t position);

  /// Widens this value to accept all that `other` does, which is a result of the same op on nearby
  /// inputs.
  void widen(const Result& other);

  /// The least and the greatest that each element may be. A free element stays as it is.
  [[nodiscard]] std::array<Tensor, 2> ends() const;
  /// Whether the ends are the same.
  [[nodiscard]] bool is_certain() const;

 private:
  void allow(int64_t position, Integer other);
};

}  // namespace opconform
