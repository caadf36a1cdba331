#pragma once

#include "reference/families/rows.hpp"

namespace opconform {

/// The axes that a reduction's `axes` or `axis` attribute names.
std::vector<bool> reduced_axes(const Call& call);

/// Row r reduces to output element r.
Rows reduced_rows(const Call& call);

struct ReductionFormula {
  /// Usually each_row(...).
  std::function<void(const Tensor& x, const Rows& rows, Result& output)> forward;
  /// The gradient of a row, given the row, its stored output and the cotangent.
  std::function<Row(const Row& x, Ball y, Ball cotangent)> gradient;
  /// In place of `gradient`, where ties share the cotangent. `places` are those of the row.
  std::function<void(const Row& x, const std::vector<Place>& places, Ball cotangent,
                     Answer& gradients)>
      share;
  /// The output's dtype, if it is not the input's.
  std::optional<DType> dtype;
  bool needs_elements = false;
};

Op reduction(std::string name, const ReductionFormula& formula);
/// For a differentiable op.
Op reduction_with_attributes(std::string name,
                             const std::function<ReductionFormula(const Attributes&)>& formula);

/// Makes a forward from a function of one row of balls or integers. It returns a number, or a list
/// of integers that are all right.
template <class Reduce>
auto each_row(Reduce reduce) {
  return [reduce](const Tensor& x, const Rows& rows, Result& output) {
    with_number_type(x.dtype, [&]<class Number>(Number) {
      if constexpr (std::is_invocable_v<Reduce, std::vector<Number>>) {
        using Output = std::invoke_result_t<Reduce, std::vector<Number>>;
        std::vector<Number> values;
        for (int64_t row = 0; row < rows.count(); ++row) {
          const Output y = reduce(rows.read(x.elements<Number>(), row, values));
          if constexpr (std::is_same_v<Output, std::vector<Integer>>) {
            output.integers[row] = y.front();
            for (const Integer other : std::span(y).subspan(1)) output.also_accept(row, other);
          } else {
            output.elements<Output>()[row] = y;
          }
        }
      } else {
        throw InvalidCall("the input must be a float");
      }
    });
  };
}

}  // namespace opconform
