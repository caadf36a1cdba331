#pragma once

#include "reference/families/rows.hpp"

namespace opconform {

/// The axes that a reduction's `axes` or `axis` attribute names.
std::vector<bool> reduced_axes(const Call& call);

/// Row r reduces to output element r.
Rows reduced_rows(const Call& call);

struct ReductionFormula {
  /// Usually each_row(...).
  std::function<void(const Tensor& x, const Rows& rows, Tensor& output)> forward;
  /// The gradient of a row, given the row, its stored output and the cotangent.
  std::function<Row(const Row& x, Ball y, Ball cotangent)> gradient;
  /// The output's dtype, if it is not the input's.
  std::optional<DType> dtype;
  bool needs_elements = false;
};

Op reduction(std::string name, const ReductionFormula& formula);

/// Makes a forward from a function of one row of balls or integers.
template <class Reduce>
auto each_row(Reduce reduce) {
  return [reduce](const Tensor& x, const Rows& rows, Tensor& output) {
    with_number_type(x.dtype, [&]<class Number>(Number) {
      if constexpr (std::is_invocable_v<Reduce, std::vector<Number>>) {
        using Output = std::invoke_result_t<Reduce, std::vector<Number>>;
        for (int64_t row = 0; row < rows.count(); ++row) {
          output.elements<Output>()[row] = reduce(rows.read(x.elements<Number>(), row));
        }
      } else {
        throw InvalidCall("the input must be a float");
      }
    });
  };
}

}  // namespace opconform
