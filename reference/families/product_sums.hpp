#pragma once

#include <functional>

#include "reference/families/product_tile.hpp"
#include "reference/numbers/accumulators.hpp"

namespace opconform {

/// A borrowed matrix of factors: the rows of a product's left operand, or the columns of its right.
struct Lines {
  const Ball* first = nullptr;
  int64_t count = 0;
  int64_t depth = 0;
  int64_t line_step = depth;
  int64_t term_step = 1;

  [[nodiscard]] Ball at(int64_t line, int64_t term) const {
    return first[line * line_step + term * term_step];
  }
  [[nodiscard]] Lines transposed() const { return {first, depth, count, term_step, line_step}; }
  /// At most `most` lines, from line `start` on.
  [[nodiscard]] Lines from(int64_t start, int64_t most) const {
    return {first + start * line_step, std::min(most, count - start), depth, line_step, term_step};
  }
};

/// Up to kLines lines, with each number that a Sum adds up in a panel of its own.
template <int64_t kLines>
struct PackedLines {
  PackedLines(const Lines& lines, bool with_squares);

  Lines lines;
  Panel<kLines> values;
  Panel<kLines> reaches;
  /// The squares of the reaches. Empty unless they were asked for.
  Panel<kLines> squares;
  /// A bit for each factor that is not zero.
  std::vector<std::array<uint64_t, kLines>> nonzero;
  /// The terms at which some line has an inexact factor, and those radii and their squares.
  std::vector<int64_t> inexact_terms;
  Panel<kLines> radii;
  Panel<kLines> squared_radii;
  /// The line is finite, and no product with such a line leaves the range of a double.
  std::array<bool, kLines> is_moderate{};
  /// The line's factors are exact and whole.
  std::array<bool, kLines> is_integral{};
  /// Products of float32 values are exact in double.
  bool are_narrow = true;
};

/// The sums of products of any rows with some columns, many at a time. Each has the value that
/// Sum::add_product gives, bit for bit, and a bound that is hardly wider.
class ProductSums {
 public:
  using Visitor = std::function<void(int64_t row, int64_t column, const Sum<>&)>;

  /// Borrows the columns. Without `with_squares`, the sums gain nothing from random signs.
  ProductSums(const Lines& columns, bool with_squares)
      : columns_(columns), with_squares_(with_squares) {}

  void for_each_sum(const Lines& rows, const Visitor& visit);

 private:
  Lines columns_;
  bool with_squares_;
  /// Packed when they are first needed.
  std::vector<PackedLines<kTileColumns>> packed_;
};

}  // namespace opconform
