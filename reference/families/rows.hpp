#pragma once

#include "reference/op.hpp"

namespace opconform {

using Row = std::vector<Ball>;

/// A tensor cut into equal rows: the elements that differ only along some axes.
class Rows {
 public:
  /// `along` has a flag per axis.
  Rows(const Shape& shape, const std::vector<bool>& along);
  static Rows along_axis(const Shape& shape, int64_t axis);
  /// Along `axis` and all that follow it.
  static Rows from_axis(const Shape& shape, int64_t axis);

  [[nodiscard]] int64_t count() const { return std::ssize(starts_); }
  [[nodiscard]] int64_t length() const { return std::ssize(steps_); }
  [[nodiscard]] int64_t position(int64_t row, int64_t i) const { return starts_[row] + steps_[i]; }

  /// Reads into `values`, whose memory serves row after row, and returns them.
  template <class Number>
  std::vector<Number>& read(const std::vector<Number>& tensor, int64_t row,
                            std::vector<Number>& values) const {
    values.resize(length());
    const Number* first = tensor.data() + (values.empty() ? 0 : starts_[row]);
    for (size_t i = 0; i < values.size(); ++i) values[i] = first[steps_[i]];
    return values;
  }

  template <class Number>
  void write(const std::vector<Number>& values, int64_t row, std::vector<Number>& tensor) const {
    for (int64_t i = 0; i < length(); ++i) tensor[position(row, i)] = values[i];
  }

  /// The row of each element.
  [[nodiscard]] IndexMap membership() const;

 private:
  IndexMap starts_;
  IndexMap steps_;
};

/// The IndependentParts of an op in which row r of the input gives row r of the output.
IndependentParts row_parts(const Rows& input, const Rows& output);

}  // namespace opconform
